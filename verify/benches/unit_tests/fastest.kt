import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

enum class Source { CACHE, NETWORK }

class SelectTest {
    @Test fun fastestWins() = runTest {
        val a = async {
            delay(10)
            Source.CACHE
        }
        val b = async {
            delay(50)
            Source.NETWORK
        }
        val won = select {
            a.onAwait { it }
            b.onAwait { it }
        }
        assertEquals(Source.CACHE, won)
        b.cancel()
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class OnSendTest {
    @Test fun side() = runTest {
        val main = Channel<Int>()
        val side = Channel<Int>(1)
        val to = select<String> {
            main.onSend(1) { "main" }
            side.onSend(1) { "side" }
        }
        assertEquals("side", to)
        assertNotNull(side.tryReceive().getOrNull())
    }
}

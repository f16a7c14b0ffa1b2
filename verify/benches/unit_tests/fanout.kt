import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class FanOutTest {
    @Test fun shares() = runTest {
        val work = produce { repeat(6) { send(it) } }
        val seen = mutableMapOf<Int, MutableList<Int>>()
        (0 until 2).map { id ->
            launch {
                for (w in work) {
                    seen.getOrPut(id) { mutableListOf() } += w
                    delay(1)
                }
            }
        }.joinAll()
        assertContentEquals(0..5, seen.values.flatten().sorted())
    }
}

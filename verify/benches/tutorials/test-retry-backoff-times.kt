import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import java.io.IOException
import kotlin.test.*

suspend fun <T> withBackoff(tries: Int, block: suspend () -> T): T {
    var pause = 500L
    repeat(tries - 1) {
        try {
            return block()
        } catch (e: IOException) {
            delay(pause)
            pause *= 2
        }
    }
    return block()
}

@OptIn(ExperimentalCoroutinesApi::class)
class BackoffTest {
    @Test
    fun doublesThePause() = runTest {
        val times = mutableListOf<Long>()
        val result = withBackoff(4) {
            times += currentTime
            if (times.size < 4) throw IOException() else "ok"
        }
        assertEquals("ok", result)
        assertEquals(listOf(0L, 500L, 1_500L, 3_500L), times)
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class TimeoutTest {
    @OptIn(ExperimentalCoroutinesApi::class) @Test fun timesOut() = runTest {
        val c = Channel<Int>()
        val r = select<String> {
            c.onReceive { "got $it" }
            onTimeout(1.seconds) { "timeout" }
        }
        assertEquals("timeout", r)
    }
}

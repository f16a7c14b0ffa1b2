import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class CancelTest {
    @Test fun cancelledWaiter() = runTest {
        val m = Mutex(locked = true)
        val job = launch(start = CoroutineStart.UNDISPATCHED) {
            m.lock()
            fail("not reached")
        }
        job.cancelAndJoin()
        m.unlock()
        assertTrue(m.tryLock())
        assertNull(withTimeoutOrNull(10) { m.lock() })
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class LimiterTest {
    @Test fun limits() = runTest {
        val s = Semaphore(permits = 3)
        var now = 0
        var peak = 0
        (1..10).map {
            async {
                s.withPermit {
                    now++
                    peak = maxOf(peak, now)
                    delay(100)
                    now--
                }
            }
        }.awaitAll()
        assertEquals(3, peak)
        assertEquals(3, s.availablePermits)
        assertEquals(400, currentTime)
    }
}

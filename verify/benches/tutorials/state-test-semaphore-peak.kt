import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.runTest
import kotlin.math.max
import kotlin.test.*

class ThrottleTest {
    @Test
    fun `never more than four in flight`() = runTest {
        val gate = Semaphore(4)
        var inFlight = 0
        var peak = 0
        List(30) {
            launch {
                gate.withPermit {
                    peak = max(peak, ++inFlight)
                    delay(100)
                    inFlight--
                }
            }
        }.joinAll()
        assertEquals(4, peak)
    }
}

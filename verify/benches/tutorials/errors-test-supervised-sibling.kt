import kotlinx.coroutines.*
import kotlinx.coroutines.test.runTest
import kotlin.test.*

class SupervisionTest {
    @Test
    fun siblingSurvives() = runTest {
        supervisorScope {
            val broken = async<Int> { throw IllegalStateException("sensor unplugged") }
            val healthy = async { delay(1000); 21 }
            assertFails { broken.await() }
            assertEquals(21, healthy.await())
        }
    }
}

import kotlinx.coroutines.*
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.Test
import kotlin.system.measureTimeMillis

class ParallelCallsTest {
    @Test
    fun `five calls overlap`() = runBlocking {
        val elapsed = measureTimeMillis {
            List(5) { async(Dispatchers.IO) { Thread.sleep(300) } }.awaitAll()
        }
        assertTrue(elapsed < 1200, "took $elapsed ms")
    }
}

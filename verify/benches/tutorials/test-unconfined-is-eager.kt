import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.Test
import kotlin.test.assertEquals

@OptIn(ExperimentalCoroutinesApi::class)
class EagerTest {
    @Test
    fun runsUpToTheFirstSuspension() = runTest(UnconfinedTestDispatcher()) {
        var stage = "new"
        val job = launch {
            stage = "started"
            delay(10)
            stage = "finished"
        }
        assertEquals("started", stage)
        job.join()
        assertEquals("finished", stage)
    }
}

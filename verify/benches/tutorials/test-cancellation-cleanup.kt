import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.*

@OptIn(ExperimentalCoroutinesApi::class)
class CameraTest {
    @Test
    fun releasesOnCancel() = runTest {
        var released = false
        val preview = launch {
            try { awaitCancellation() } finally { released = true }
        }
        runCurrent()
        assertTrue(preview.isActive)
        preview.cancelAndJoin()
        assertTrue(released)
    }
}

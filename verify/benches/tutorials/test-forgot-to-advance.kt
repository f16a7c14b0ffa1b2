import kotlinx.coroutines.*
import kotlinx.coroutines.test.runTest
import kotlin.test.*

class Uploader(private val scope: CoroutineScope) {
    var uploaded = false
        private set

    fun start() { scope.launch { delay(100); uploaded = true } }
}

class UploaderTest {
    // This fails, but the same code works in my app. What am I missing?
    @Test
    fun uploads() = runTest {
        val uploader = Uploader(this)
        uploader.start()
        assertTrue(uploader.uploaded)
    }
}

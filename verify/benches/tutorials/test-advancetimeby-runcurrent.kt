import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Test

@ExperimentalCoroutinesApi
class ScreenLockTest {
    @Test
    fun locksAfterThirtySeconds() = runTest {
        var locked = false
        launch {
            delay(30_000)
            locked = true
        }
        advanceTimeBy(30_000)
        assertFalse(locked)
        runCurrent()
        assertTrue(locked)
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.*

enum class Status { IDLE, BUSY, SIGNED_IN }

class LoginViewModel(private val scope: CoroutineScope) {
    var status = Status.IDLE

    fun login() {
        scope.launch {
            status = Status.BUSY
            delay(800)
            status = Status.SIGNED_IN
        }
    }
}

@OptIn(ExperimentalCoroutinesApi::class)
class LoginViewModelTest {
    @Test
    fun goesThroughBusy() = runTest {
        val viewModel = LoginViewModel(this)
        viewModel.login()
        assertEquals(Status.IDLE, viewModel.status)
        runCurrent()
        assertEquals(Status.BUSY, viewModel.status)
        advanceUntilIdle()
        assertEquals(Status.SIGNED_IN, viewModel.status)
    }
}

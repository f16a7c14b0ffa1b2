import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.test.*
import kotlin.test.*

class GreetingViewModel {
    private val scope = MainScope()
    val text = MutableStateFlow("")
    fun load() { scope.launch { delay(800); text.value = "Good morning" } }
}

@OptIn(ExperimentalCoroutinesApi::class)
class GreetingViewModelTest {
    @BeforeTest
    fun setUp() { Dispatchers.setMain(StandardTestDispatcher()) }

    @AfterTest
    fun tearDown() { Dispatchers.resetMain() }

    @Test
    fun loadsGreeting() = runTest {
        val vm = GreetingViewModel()
        vm.load()
        advanceUntilIdle()
        assertEquals("Good morning", vm.text.value)
    }
}

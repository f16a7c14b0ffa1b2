import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.test.*
import kotlin.test.*

@OptIn(ExperimentalCoroutinesApi::class)
class LiftTest {
    @Test
    fun `records every floor`() = runTest {
        val floor = MutableStateFlow(0)
        val seen = mutableListOf<Int>()
        backgroundScope.launch(UnconfinedTestDispatcher(testScheduler)) { floor.toList(seen) }
        floor.value = 2
        floor.value = 2
        floor.value = 5
        assertContentEquals(listOf(0, 2, 5), seen)
    }
}

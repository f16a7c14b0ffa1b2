import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.test.*
import org.junit.Test
import kotlin.test.assertEquals

@OptIn(ExperimentalCoroutinesApi::class)
class UnreadLabelTest {
    @Test
    fun updatesOnlyWhileObserved() = runTest {
        val unread = MutableStateFlow(3)
        val label = unread.map { "$it unread" }
            .stateIn(backgroundScope, SharingStarted.WhileSubscribed(5_000), "loading")
        runCurrent()
        assertEquals("loading", label.value)

        backgroundScope.launch { label.collect {} }
        runCurrent()
        assertEquals("3 unread", label.value)
    }
}

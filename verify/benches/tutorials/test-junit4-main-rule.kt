import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.Assert.assertEquals
import org.junit.Rule
import org.junit.Test
import org.junit.rules.TestWatcher
import org.junit.runner.Description

@OptIn(ExperimentalCoroutinesApi::class)
class SwapMainRule(val dispatcher: TestDispatcher = UnconfinedTestDispatcher()) : TestWatcher() {
    override fun starting(description: Description) = Dispatchers.setMain(dispatcher)
    override fun finished(description: Description) = Dispatchers.resetMain()
}

class BadgePresenter {
    var badge = 0
    fun onMessage() { CoroutineScope(Dispatchers.Main).launch { badge++ } }
}

class BadgePresenterTest {
    @get:Rule
    val mainRule = SwapMainRule()

    @Test
    fun countsMessages() = runTest {
        val presenter = BadgePresenter()
        repeat(2) { presenter.onMessage() }
        assertEquals(2, presenter.badge)
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.After
import org.junit.Assert.assertEquals
import org.junit.Before
import org.junit.Test

@OptIn(ExperimentalCoroutinesApi::class)
class BannerTest {
    private val dispatcher = StandardTestDispatcher()

    @Before
    fun setUp() = Dispatchers.setMain(dispatcher)

    @After
    fun tearDown() = Dispatchers.resetMain()

    @Test
    fun bannerIsUpdatedOnMain() = runTest {
        var banner = "Loading"
        CoroutineScope(Dispatchers.Main).launch {
            delay(2000)
            banner = "Welcome back"
        }
        advanceUntilIdle()
        assertEquals("Welcome back", banner)
    }
}

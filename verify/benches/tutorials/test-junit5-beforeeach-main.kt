import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.BeforeEach
import org.junit.jupiter.api.DisplayName
import org.junit.jupiter.api.Test

suspend fun showBanner(view: StringBuilder) = withContext(Dispatchers.Main) {
    view.append("shown")
    delay(3_000)
    view.append(",hidden")
}

@OptIn(ExperimentalCoroutinesApi::class)
class BannerTest {
    private val dispatcher = StandardTestDispatcher()

    @BeforeEach
    fun install() = Dispatchers.setMain(dispatcher)

    @AfterEach
    fun uninstall() = Dispatchers.resetMain()

    @Test
    @DisplayName("The banner hides itself")
    fun hides() = runTest(dispatcher) {
        val view = StringBuilder()
        showBanner(view)
        assertEquals("shown,hidden", view.toString())
    }
}

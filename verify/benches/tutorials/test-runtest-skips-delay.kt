import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.*

suspend fun bakeBread(): String {
    delay(45 * 60_000L)
    return "loaf"
}

@OptIn(ExperimentalCoroutinesApi::class)
class BakeryTest {
    @Test
    fun `baking takes no real time`() = runTest {
        assertEquals("loaf", bakeBread())
        assertEquals(2_700_000L, currentTime)
    }
}

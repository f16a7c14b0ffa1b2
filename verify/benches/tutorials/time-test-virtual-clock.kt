import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.Test
import kotlin.test.assertEquals

@OptIn(ExperimentalCoroutinesApi::class)
class OvenTest {
    @Test
    fun traysBakeAtTheSameTime() = runTest {
        coroutineScope {
            launch { delay(12 * 60_000L) }
            launch { delay(20 * 60_000L) }
        }
        assertEquals(20 * 60_000L, currentTime)
    }
}

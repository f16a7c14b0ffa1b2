import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.jupiter.api.Test
import kotlin.test.assertEquals

suspend fun dashboard() = coroutineScope {
    val sales = async { delay(700); 12 }
    val refunds = async { delay(1_100); 2 }
    sales.await() - refunds.await()
}

@OptIn(ExperimentalCoroutinesApi::class)
class DashboardTest {
    @Test
    fun `both calls overlap`() = runTest {
        assertEquals(10, dashboard())
        assertEquals(1_100L, currentTime, "calls should run concurrently")
    }
}

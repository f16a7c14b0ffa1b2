import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

@OptIn(ExperimentalCoroutinesApi::class)
class GuestListTest {
    @Test
    fun `new coroutines wait for the scheduler`() = runTest(StandardTestDispatcher()) {
        val guests = mutableListOf<String>()
        launch { guests += "Mei" }
        launch { guests += "Omar" }
        assertEquals(0, guests.size)
        advanceUntilIdle()
        assertEquals(listOf("Mei", "Omar"), guests)
    }
}

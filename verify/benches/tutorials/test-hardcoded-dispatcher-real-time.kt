import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

suspend fun checksum(text: String) = withContext(Dispatchers.Default) {
    delay(500) // not skipped: this is not a test dispatcher
    text.sumOf { it.code }
}

@OptIn(ExperimentalCoroutinesApi::class)
class ChecksumTest {
    @Test
    fun virtualClockStandsStill() = runTest(timeout = 10.seconds) {
        assertEquals(195, checksum("ab"))
        assertEquals(0L, currentTime)
    }
}

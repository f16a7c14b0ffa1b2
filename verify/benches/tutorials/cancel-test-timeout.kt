import kotlinx.coroutines.*
import kotlinx.coroutines.test.runTest
import kotlin.test.Test
import kotlin.test.assertFailsWith

class HandshakeTest {
    private suspend fun handshake() = delay(60_000)

    @Test
    fun `slow handshake times out`() = runTest {
        assertFailsWith<TimeoutCancellationException> {
            withTimeout(5_000) { handshake() }
        }
    }
}

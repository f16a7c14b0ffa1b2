import kotlinx.coroutines.*
import kotlinx.coroutines.test.runTest
import kotlin.test.*

suspend fun handshake(reply: Deferred<String>) = withTimeout(5_000) { reply.await() }

class HandshakeTest {
    @Test
    fun givesUpWithoutAReply() = runTest {
        assertFailsWith<TimeoutCancellationException> {
            handshake(CompletableDeferred<String>())
        }
    }
}

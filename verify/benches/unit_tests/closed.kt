import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class ClosedTest {
    @Test fun sendFails() = runTest {
        val c = Channel<String>()
        c.close()
        assertFailsWith<ClosedSendChannelException> { c.send("a") }
        assertTrue(c.receiveCatching().isClosed)
        assertNull(c.tryReceive().getOrNull())
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class ConflatedTest {
    @Test fun keepsLatest() = runBlocking {
        val c = Channel<Int>(Channel.CONFLATED)
        (1..5).forEach { c.trySend(it) }
        assertEquals(5, c.receive())
        assertTrue(c.isEmpty)
    }
}

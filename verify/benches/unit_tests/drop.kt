import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class DropTest {
    @Test fun dropsOldest() = runTest {
        val c = Channel<Char>(2, BufferOverflow.DROP_OLDEST)
        "abcd".forEach { c.send(it) }
        c.close()
        assertEquals("cd", c.toList().joinToString(""))
    }
}

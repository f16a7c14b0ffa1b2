import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class Resource(val id: Int) : AutoCloseable {
    var closed = false
    override fun close() { closed = true }
}

class UndeliveredTest {
    @Test fun closesResources() = runTest {
        val c = Channel<Resource>(capacity = 2, onUndeliveredElement = { it.close() })
        val r = Resource(1)
        c.send(r)
        c.cancel()
        assertTrue(r.closed, "must be closed")
    }
}

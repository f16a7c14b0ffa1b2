import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class CauseTest {
    @Test fun cause() = runTest {
        val c = Channel<Int>(1)
        c.send(1)
        c.close(IllegalArgumentException("bad"))
        assertEquals(1, c.receive())
        val e = assertFailsWith<IllegalArgumentException> { c.receive() }
        assertEquals("bad", e.message)
    }
}

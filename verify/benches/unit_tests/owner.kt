import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class OwnerTest {
    @Test fun owner() = runTest {
        val m = Mutex()
        val me = Any()
        m.lock(me)
        assertTrue(m.holdsLock(me))
        assertFalse(m.tryLock())
        assertFailsWith<IllegalStateException> { m.unlock(Any()) }
        m.unlock(me)
        assertFalse(m.isLocked)
    }
}

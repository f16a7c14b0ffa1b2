import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class Counter {
    private val mutex = Mutex()
    var value = 0
    private set
    suspend fun increment() = mutex.withLock { value++ }
}

class CounterTest {
    @Test fun `counts every increment`() = runTest {
        val counter = Counter()
        List(10) { launch { repeat(5) { counter.increment() } } }.joinAll()
        assertEquals(50, counter.value)
    }
}

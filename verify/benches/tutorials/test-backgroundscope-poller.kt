import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class Poller(scope: CoroutineScope, poll: () -> Unit) {
    init {
        scope.launch {
            while (true) {
                poll()
                delay(10.seconds)
            }
        }
    }
}

@OptIn(ExperimentalCoroutinesApi::class)
class PollerTest {
    @Test
    fun pollsEveryTenSeconds() = runTest {
        var polls = 0
        Poller(backgroundScope) { polls++ }
        advanceTimeBy(35.seconds)
        assertEquals(4, polls)
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class Queue(scope: CoroutineScope) {
    private val tasks = Channel<suspend () -> Unit>(Channel.BUFFERED)
    private val worker = scope.launch { tasks.consumeEach { it() } }
    fun submit(task: suspend () -> Unit) { check(tasks.trySend(task).isSuccess) }
    suspend fun shutdown() {
        tasks.close()
        worker.join()
    }
}

class QueueTest {
    @Test fun inOrder() = runTest {
        val log = StringBuilder()
        val q = Queue(this)
        q.submit {
            delay(9)
            log.append(1)
        }
        q.submit { log.append(2) }
        q.shutdown()
        assertEquals("12", log.toString())
    }
}

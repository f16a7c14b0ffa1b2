import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel

class SerialQueue(scope: CoroutineScope) {
    private val mailbox = Channel<suspend () -> Unit>(Channel.UNLIMITED)
    private val worker = scope.launch {
        for (task in mailbox) {
            runCatching { task() }.onFailure { println("Task failed: ${it.message}") }
        }
    }

    fun submit(task: suspend () -> Unit) { mailbox.trySend(task) }

    suspend fun drain() {
        mailbox.close()
        worker.join()
    }
}

fun main() = runBlocking {
    val queue = SerialQueue(CoroutineScope(Dispatchers.IO))
    queue.submit { delay(300); println("Saved draft") }
    queue.submit { error("disk full") }
    queue.submit { println("Sent mail") }
    queue.drain()
}

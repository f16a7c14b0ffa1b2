import kotlinx.coroutines.*
import kotlin.concurrent.thread

fun longNap(who: String) {
    try {
        Thread.sleep(5_000)
    } catch (e: InterruptedException) {
        println("$who was interrupted")
    }
}

fun main() = runBlocking {
    val worker = thread { longNap("Thread") }
    delay(200)
    worker.interrupt()
    worker.join()

    val job = launch { runInterruptible(Dispatchers.IO) { longNap("Coroutine") } }
    delay(200)
    job.cancelAndJoin()
    println("Both stopped")
}

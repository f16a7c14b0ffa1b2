import kotlin.concurrent.thread
import kotlinx.coroutines.*

fun main() {
    val job = GlobalScope.launch(start = CoroutineStart.LAZY) { }
    thread { job.cancel() }
    println("active: ${job.isActive}")
}

import kotlin.concurrent.thread
import kotlinx.coroutines.*

fun main() {
    val parent = Job()
    repeat(2) { parent.invokeOnCompletion { } } // or it would complete in one step
    val completer = thread { parent.complete() }
    val (first, second) = List(2) { Job(parent) }
    completer.join()
    println("active: parent ${parent.isActive}, first ${first.isActive}, second ${second.isActive}")
}

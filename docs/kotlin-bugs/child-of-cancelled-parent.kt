import kotlin.concurrent.thread
import kotlinx.coroutines.*

fun main() {
    val scope = CoroutineScope(Dispatchers.Unconfined)
    thread { scope.cancel() }
    if (!scope.isActive) scope.launch { println("runs in a cancelled scope, active: $isActive") }
}

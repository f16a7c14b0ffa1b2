import kotlinx.coroutines.*
import kotlin.concurrent.thread
import kotlin.coroutines.*

fun later(action: () -> Unit) { thread { Thread.sleep(600); action() } }

suspend fun plain() = suspendCoroutine<Unit> { c -> later { c.resume(Unit) } }
suspend fun cancellable() = suspendCancellableCoroutine<Unit> { c -> later { c.resume(Unit) } }

fun main() = runBlocking {
    val a = launch { plain(); println("plain carried on, active=$isActive") }
    val b = launch {
        try { cancellable() } finally { println("cancellable stopped at once") }
    }
    delay(100)
    a.cancel()
    b.cancel()
}

import kotlinx.coroutines.*
import java.util.concurrent.CompletableFuture
import kotlin.coroutines.resume
import kotlin.coroutines.resumeWithException

suspend fun <T> CompletableFuture<T>.awaitValue(): T = suspendCancellableCoroutine { cont ->
    whenComplete { value, error ->
        if (error == null) cont.resume(value) else cont.resumeWithException(error)
    }
    cont.invokeOnCancellation { this.cancel(true) }
}

fun main() = runBlocking {
    println(CompletableFuture.supplyAsync { (1..20).sum() }.awaitValue())
    val never = CompletableFuture<Int>()
    withTimeoutOrNull(200) { never.awaitValue() }
    println("Future cancelled: ${never.isCancelled}")
}

import kotlinx.coroutines.*
import java.util.Timer
import kotlin.concurrent.schedule
import kotlin.coroutines.resume

val timer = Timer(true)

suspend fun awaitLocation(): String = suspendCancellableCoroutine { continuation ->
    val task = timer.schedule(2000L) { continuation.resume("52.1, 4.3") }
    continuation.invokeOnCancellation {
        task.cancel()
        println("GPS request withdrawn")
    }
}

fun main() = runBlocking {
    println(withTimeoutOrNull(500) { awaitLocation() } ?: "No fix")
    timer.cancel()
}

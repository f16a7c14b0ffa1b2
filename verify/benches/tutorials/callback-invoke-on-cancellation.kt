import kotlinx.coroutines.*
import java.util.Timer
import kotlin.concurrent.schedule
import kotlin.coroutines.resume

val timer = Timer(true)

suspend fun awaitGpsFix(): String = suspendCancellableCoroutine { cont ->
    val task = timer.schedule(1000L) { cont.resume("48.2N 16.4E") }
    cont.invokeOnCancellation {
        task.cancel()
        println("GPS request withdrawn")
    }
}

fun main() = runBlocking {
    println(withTimeoutOrNull(300) { awaitGpsFix() } ?: "No fix")
    println(withTimeoutOrNull(2000) { awaitGpsFix() } ?: "No fix")
}

import kotlinx.coroutines.*
import kotlin.coroutines.resume

fun scanDevices(onFound: (String) -> Unit) = listOf("headset", "keyboard").forEach(onFound)

fun main() = runBlocking {
    try {
        val device = suspendCancellableCoroutine<String> { cont -> scanDevices { cont.resume(it) } }
        println(device)
    } catch (e: IllegalStateException) {
        println("Oops: ${e.message}")
    }
    val fixed = suspendCancellableCoroutine<String> { cont ->
        scanDevices { if (cont.isActive) cont.resume(it) }
    }
    println("First device: $fixed")
}

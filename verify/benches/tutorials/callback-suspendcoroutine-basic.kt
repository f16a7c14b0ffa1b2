import kotlinx.coroutines.runBlocking
import kotlin.concurrent.thread
import kotlin.coroutines.resume
import kotlin.coroutines.suspendCoroutine

fun loadAvatar(user: String, onLoaded: (String) -> Unit) {
    thread {
        Thread.sleep(300)
        onLoaded("$user.webp")
    }
}

suspend fun loadAvatar(user: String): String = suspendCoroutine { cont ->
    loadAvatar(user) { cont.resume(it) }
}

fun main() = runBlocking {
    println("Loading...")
    println("Loaded ${loadAvatar("kofi")}")
}

import kotlinx.coroutines.*

fun main() = runBlocking {
    val handler = CoroutineExceptionHandler { _, e -> println("Handled: ${e.message}") }
    val scope = CoroutineScope(SupervisorJob() + handler)

    val video = scope.launch {
        delay(150)
        throw UnsupportedOperationException("unknown codec")
    }
    val audio = scope.launch {
        repeat(3) {
            delay(200)
            println("Audio keeps playing")
        }
    }
    joinAll(video, audio)
    println("video cancelled=${video.isCancelled}, audio cancelled=${audio.isCancelled}")
    scope.cancel()
}

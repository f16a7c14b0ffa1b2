import kotlinx.coroutines.*
import java.io.Closeable

class Camera : Closeable {
    init { println("Camera opened") }
    suspend fun shoot(n: Int) { delay(200); println("Photo $n") }
    override fun close() = println("Camera released")
}

fun main() = runBlocking {
    val job = launch {
        Camera().use { camera -> repeat(100) { camera.shoot(it) } }
    }
    job.invokeOnCompletion { cause -> println("Ended because: ${cause?.message}") }
    delay(700)
    job.cancel(CancellationException("battery low"))
}

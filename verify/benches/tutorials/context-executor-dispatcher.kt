import kotlinx.coroutines.*
import java.util.concurrent.Executors

fun main() {
    Executors.newFixedThreadPool(3).asCoroutineDispatcher().use { pool ->
        runBlocking {
            repeat(6) { image ->
                launch(pool) {
                    Thread.sleep(200)
                    println("Resized image $image on ${Thread.currentThread().name}")
                }
            }
        }
    }
}

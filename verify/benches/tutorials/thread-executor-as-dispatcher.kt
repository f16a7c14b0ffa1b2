import kotlinx.coroutines.*
import java.util.concurrent.Executors

fun main() = runBlocking {
    Executors.newSingleThreadExecutor { Thread(it, "db-thread") }.asCoroutineDispatcher().use { db ->
        val ids = (1..3).map { n ->
            async(db) {
                println("Insert $n on ${Thread.currentThread().name}")
                delay(100)
                n + 1000
            }
        }.awaitAll()
        println("Got $ids on ${Thread.currentThread().name}")
    }
}

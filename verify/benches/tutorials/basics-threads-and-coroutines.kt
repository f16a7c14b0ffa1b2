import kotlinx.coroutines.*
import kotlin.concurrent.thread

fun main() {
    val threads = (1..3).map { id ->
        thread(name = "courier-$id") {
            Thread.sleep(id * 100L)
            println("Parcel $id delivered by a thread")
        }
    }
    threads.forEach { it.join() }

    runBlocking {
        val jobs = (1..3).map { id ->
            launch {
                delay(id * 100L)
                println("Parcel $id delivered by a coroutine")
            }
        }
        jobs.forEach { it.join() }
    }
}

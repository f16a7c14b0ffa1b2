import kotlinx.coroutines.*

fun Job.describe() = "active=$isActive completed=$isCompleted cancelled=$isCancelled"

fun main(args: Array<String>) {
    runBlocking {
        val backup = launch {
            println("Backing up...")
            delay(1_000L)
        }
        println("Before join: ${backup.describe()}")
        backup.join()
        println("After join: ${backup.describe()}")
    }
}

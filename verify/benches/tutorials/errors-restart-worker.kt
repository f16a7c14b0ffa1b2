import kotlinx.coroutines.*

fun main() = runBlocking {
    val quiet = CoroutineExceptionHandler { _, e -> System.err.println("worker died: ${e.message}") }
    supervisorScope {
        var generation = 0
        do {
            val current = ++generation
            val worker = launch(quiet) {
                delay(200)
                check(current >= 3) { "generation $current was unstable" }
                println("Generation $current did the work")
            }
            worker.join()
        } while (worker.isCancelled)
    }
}

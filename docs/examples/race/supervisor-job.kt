import kotlinx.coroutines.*

fun main() = runBlocking {
    val handler = CoroutineExceptionHandler { _, e -> println("handler got ${e.message}") }
    val scope = CoroutineScope(Dispatchers.Default + handler)
    val parent = scope.launch {
        val first = launch(SupervisorJob(coroutineContext[Job])) {
            println("first runs")
            error("boom")
        }
        val second = launch {
            println("second starts")
            delay(100)
            println("second ends")
        }
    }
    parent.join()
    println("parent is done")
}

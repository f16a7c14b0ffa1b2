import kotlinx.coroutines.*

fun main() = runBlocking {
    val dispatchers = mapOf(
        "Default" to Dispatchers.Default,
        "IO" to Dispatchers.IO,
        "Unconfined" to Dispatchers.Unconfined,
    )
    for ((label, dispatcher) in dispatchers) {
        launch(dispatcher) {
            println("$label uses ${Thread.currentThread().name}")
        }
    }
    println("runBlocking uses ${Thread.currentThread().name}")
}

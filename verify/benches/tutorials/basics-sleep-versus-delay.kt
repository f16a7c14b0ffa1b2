import kotlinx.coroutines.*

suspend fun serve(label: String, pause: suspend () -> Unit) = coroutineScope {
    println("--- $label ---")
    for (table in 1..3) {
        launch {
            println("Table $table orders")
            pause()
            println("Table $table is served")
        }
    }
}

fun main() = runBlocking<Unit> {
    serve("blocking") { Thread.sleep(300) }
    serve("suspending") { delay(300) }
}

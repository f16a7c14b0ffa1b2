import kotlinx.coroutines.*

@OptIn(DelicateCoroutinesApi::class, ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val dbThread = newSingleThreadContext("database")
    val writes = listOf("users", "orders", "invoices").map { table ->
        launch(dbThread) {
            println("Writing $table on ${Thread.currentThread().name}")
            delay(100)
            println("Committed $table")
        }
    }
    writes.joinAll()
    dbThread.close()
}

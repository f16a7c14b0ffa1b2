import kotlinx.coroutines.*

private val twoAtATime = Dispatchers.IO.limitedParallelism(2)

suspend fun main(): Unit = coroutineScope {
    for (id in 1..5) {
        launch(twoAtATime) {
            println("Export $id started")
            Thread.sleep(400)
            println("Export $id finished")
        }
    }
}

import kotlinx.coroutines.*

fun main() = runBlocking {
    // Common mistake: the SupervisorJob is the grandparent here, not the parent
    val job = launch(SupervisorJob()) {
        launch {
            delay(100)
            throw Error("first task broke")
        }
        launch {
            delay(300)
            println("second task finished")
        }
    }
    job.join()
    println("Where did the second task go?")
}

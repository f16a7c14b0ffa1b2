import kotlinx.coroutines.*

fun main() = runBlocking {
    val screen = launch {
        launch(Job()) {
            delay(400)
            println("Analytics sent: I was not a child any more")
        }
        launch {
            delay(400)
            println("Avatar loaded")
        }
    }
    delay(150)
    screen.cancel()
    println("Screen closed")
    delay(600)
}

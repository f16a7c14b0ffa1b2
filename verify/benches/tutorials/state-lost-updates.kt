import kotlinx.coroutines.*

var pageViews = 0

fun main() = runBlocking {
    val visitors = List(50) {
        launch(Dispatchers.Default) {
            repeat(2_000) { pageViews++ }
        }
    }
    visitors.joinAll()
    println("Expected 100000, counted $pageViews")
}

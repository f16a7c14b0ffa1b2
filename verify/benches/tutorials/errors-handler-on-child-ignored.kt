import kotlinx.coroutines.*

fun handler(label: String) = CoroutineExceptionHandler { _, e ->
    println("$label handler got '${e.message}'")
}

fun main() = runBlocking {
    val root = CoroutineScope(Job()).launch(handler("outer")) {
        supervisorScope {
            launch(handler("supervised")) { error("one") }
        }
        launch(handler("inner")) { error("two") }
    }
    root.join()
}

import kotlinx.coroutines.*

suspend fun say(text: String) {
    val name = currentCoroutineContext()[CoroutineName]?.name ?: "anonymous"
    println("<$name> $text")
}

fun main() = runBlocking<Unit> {
    say("hello")
    launch(CoroutineName("checkout")) {
        say("I have a name")
        launch { say("I inherit it") }
        launch(CoroutineName("payment")) { say("I have my own") }
    }
}

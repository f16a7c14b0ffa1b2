import kotlinx.coroutines.*

fun main() {
    val crashReporter = CoroutineExceptionHandler { context, throwable ->
        println("Report from ${context[CoroutineName]?.name}: $throwable")
    }
    val scope = CoroutineScope(Dispatchers.Default + crashReporter)
    scope.launch(CoroutineName("sync")) {
        delay(100)
        error("token expired")
    }
    Thread.sleep(500)
    println("Scope still active? ${scope.isActive}")
}

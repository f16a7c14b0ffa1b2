import kotlinx.coroutines.*

fun main() = runBlocking {
    val scope = CoroutineScope(Job() + Dispatchers.Default)
    scope.launch { delay(1000); println("old request") }

    scope.coroutineContext.cancelChildren()
    scope.launch { println("runs after cancelChildren()") }.join()

    scope.cancel()
    val late = scope.launch { println("runs after cancel()") }
    late.join()
    println("late job cancelled: ${late.isCancelled}")
}

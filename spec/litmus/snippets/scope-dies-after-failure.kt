// A scope on a plain Job refuses work once a child has failed.
import kotlinx.coroutines.*

val handler = CoroutineExceptionHandler { context, e -> println("${context[CoroutineName]?.name} failed: $e") }

suspend fun clickTwice(scope: CoroutineScope) = with(scope) {
    launch(CoroutineName("first")) { error("crash") }.join()
    val second = launch { println("second click") }
    second.join()
    println("active=$isActive, second cancelled=${second.isCancelled}")
}

fun main() = runBlocking {
    clickTwice(CoroutineScope(Job() + handler))
    clickTwice(CoroutineScope(SupervisorJob()) + handler)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "first failed: java.lang.IllegalStateException: crash"
// stdout: "active=false, second cancelled=true"
// stdout: "first failed: java.lang.IllegalStateException: crash"
// stdout: "second click"
// stdout: "active=true, second cancelled=false"
// exit: 0

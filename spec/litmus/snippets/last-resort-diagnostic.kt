// The last resort adds a diagnostic to what an exception has suppressed. A fatal error has a class of its own.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val lost = IllegalStateException("lost")
    GlobalScope.launch(Dispatchers.Unconfined) { throw lost }
    println(lost.suppressed.map { "${it::class.simpleName} ${it.message} ${it is RuntimeException}" })

    val parent = Job()
    Job(parent).invokeOnCompletion { error("in a handler") }
    val handler = CoroutineExceptionHandler { _, e -> println("${e::class.simpleName} ${e is Error}") }
    launch(parent + handler) { error("boom") }
    yield()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[DiagnosticCoroutineContextException null true]"
// stdout: "CoroutinesInternalError true"
// uncaught: "java.lang.IllegalStateException: lost"
// exit: 0

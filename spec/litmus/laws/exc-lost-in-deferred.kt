// EXC-8a: a failure that ends in a top-level Deferred reaches no handler, even when a launch threw it; only await shows it.
package laws.exc_lost_in_deferred

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, _ -> println("unreachable") }
    val scope = CoroutineScope(coroutineContext + Job() + handler)
    val a = scope.async {
        launch { error("under async") }
    }
    a.join()
    println("silent, scope active ${scope.isActive}")
    val d = CompletableDeferred<Int>()
    launch(d + handler) { error("under CompletableDeferred") }.join()
    println("silent, deferred cancelled ${d.isCancelled}")
    try {
        a.await()
    } catch (e: IllegalStateException) {
        println("await ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "silent, scope active false"
// stdout: "silent, deferred cancelled true"
// stdout: "await under async"
// exit: 0

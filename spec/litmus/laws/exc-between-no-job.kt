// EXC-4: with nothing in between, the failure cancels the parent and sibling and the child's handler is unused.
package laws.exc_between_no_job

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { ctx, e -> println("scope handler ${ctx[CoroutineName]} ${e.message}") }
    val childHandler = CoroutineExceptionHandler { ctx, e -> println("child handler ${ctx[CoroutineName]} ${e.message}") }
    val scope = CoroutineScope(coroutineContext + Job() + CoroutineName("coroutineScope") + handler)
    val started = CompletableDeferred<Job>()
    launch(CoroutineName("scope1")) {
        val parent = scope.launch {
            launch(CoroutineName("scope2") + childHandler) {
                println("1 ${coroutineContext[CoroutineName]}")
                throw NullPointerException("null pointer")
            }
            launch(CoroutineName("scope3")) {
                println("2 ${coroutineContext[CoroutineName]}")
                delay(100)
                println("3 ${coroutineContext[CoroutineName]}")
            }
            println("4 ${coroutineContext[CoroutineName]}")
        }
        started.complete(parent)
        println("5 ${coroutineContext[CoroutineName]}")
    }
    val parent = started.await()
    delay(400)
    println("parent completed ${parent.isCompleted}, cancelled ${parent.isCancelled}, children ${parent.children.count()}")
    scope.cancel()
    parent.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "5 CoroutineName(scope1)"
// stdout: "4 CoroutineName(coroutineScope)"
// stdout: "1 CoroutineName(scope2)"
// stdout: "scope handler CoroutineName(coroutineScope) null pointer"
// stdout: "parent completed true, cancelled true, children 0"
// exit: 0

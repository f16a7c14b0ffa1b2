// EXC-4, EXC-6: only the topmost launch reports, through its own context, after its children and before it reads as completed.
package laws.exc_root_reports

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val inner = CoroutineExceptionHandler { _, _ -> println("unreachable") }
    val outer = CoroutineExceptionHandler { ctx, e ->
        println("outer ${e.message}, completed ${ctx.job.isCompleted}, children ${ctx.job.children.count()}")
    }
    val scope = CoroutineScope(coroutineContext + Job() + outer)
    val root = scope.launch {
        launch(inner) {
            async(inner) { error("boom") }
        }
    }
    root.invokeOnCompletion { e -> println("completion ${e?.message}") }
    root.join()
    println("scope active ${scope.isActive}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "outer boom, completed false, children 0"
// stdout: "completion boom"
// stdout: "scope active false"
// exit: 0

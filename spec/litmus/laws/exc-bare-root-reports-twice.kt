// EXC-4: under a bare root Job every failing launch reports for itself, and the root also suppresses the later failure into the first.
package laws.exc_bare_root_reports_twice

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("handler ${e.message} ${e.suppressed.contentToString()}") }
    val scope = CoroutineScope(coroutineContext + Job() + handler)
    scope.launch {
        try {
            awaitCancellation()
        } finally {
            throw ArithmeticException("second")
        }
    }
    scope.launch { error("first") }
    val root = scope.coroutineContext.job
    root.invokeOnCompletion { e -> println("root ${e?.message} ${e!!.suppressed.contentToString()}") }
    root.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "handler first []"
// stdout: "handler second []"
// stdout: "root first [java.lang.ArithmeticException: second]"
// exit: 0

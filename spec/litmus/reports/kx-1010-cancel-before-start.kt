// START-1: cancelled before its first dispatch, a body runs its finally only under some start modes.
// Situation of Kotlin/kotlinx.coroutines#1010, written from scratch.
package kx1010

import kotlinx.coroutines.*

suspend fun attempt(label: String, start: CoroutineStart) {
    coroutineScope {
        val holder = launch(start = start) {
            try {
                println("$label: entered, active=$isActive")
                awaitCancellation()
            } finally {
                println("$label: released")
            }
        }
        holder.invokeOnCompletion { cause ->
            println("$label: completion handler, cancellation=${cause is CancellationException}")
        }
        holder.cancel()
        println("$label: cancel returned, completed=${holder.isCompleted}")
    }
}

fun main() = runBlocking<Unit> {
    attempt("default", CoroutineStart.DEFAULT)
    attempt("lazy", CoroutineStart.LAZY)
    attempt("atomic", CoroutineStart.ATOMIC)
    attempt("undispatched", CoroutineStart.UNDISPATCHED)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "default: cancel returned, completed=false"
// stdout: "default: completion handler, cancellation=true"
// stdout: "lazy: completion handler, cancellation=true"
// stdout: "lazy: cancel returned, completed=true"
// stdout: "atomic: cancel returned, completed=false"
// stdout: "atomic: entered, active=false"
// stdout: "atomic: released"
// stdout: "atomic: completion handler, cancellation=true"
// stdout: "undispatched: entered, active=true"
// stdout: "undispatched: cancel returned, completed=false"
// stdout: "undispatched: released"
// stdout: "undispatched: completion handler, cancellation=true"
// exit: 0

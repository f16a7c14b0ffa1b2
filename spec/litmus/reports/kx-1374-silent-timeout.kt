// CAN-3: an uncaught timeout ends a launch without telling its handler, parent or sibling.
// Situation of Kotlin/kotlinx.coroutines#1374, written from scratch.
package kx1374

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val log = CoroutineExceptionHandler { ctx, e -> println("handler called") }
    val scope = CoroutineScope(coroutineContext + Job() + log)
    val save = scope.launch {
        withTimeout(100) { awaitCancellation() }
        println("saved")
    }
    save.invokeOnCompletion { cause ->
        println("save ended, timeout=${cause is TimeoutCancellationException}")
    }
    val notify = scope.launch {
        delay(250)
        println("sibling went on as if saved")
    }
    joinAll(save, notify)
    println("save cancelled=${save.isCancelled}, scope active=${scope.isActive}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "save ended, timeout=true"
// stdout: "sibling went on as if saved"
// stdout: "save cancelled=true, scope active=true"
// exit: 0

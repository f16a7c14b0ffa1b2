// EXC-1, EXC-2, EXC-3: cancellation comes first, then two cleanups fail. Neither failure may be lost.
// Situation of Kotlin/kotlinx.coroutines#333, written from scratch.
package kx333

import kotlinx.coroutines.*
import java.io.IOException

suspend fun failOnClose(name: String, closeTime: Long) {
    try {
        awaitCancellation()
    } finally {
        withContext(NonCancellable) { delay(closeTime) }
        throw IOException(name)
    }
}

fun main() = runBlocking<Unit> {
    val scope = CoroutineScope(coroutineContext + Job())
    val upload = scope.async {
        launch { failOnClose("socket", 200L) }
        failOnClose("file", 100L)
    }
    delay(50)
    upload.cancel(CancellationException("user left"))
    println("scope active right after cancel=${scope.isActive}")
    try {
        upload.await()
    } catch (e: Throwable) {
        println("await threw ${e.message}, cancellation=${e is CancellationException}")
        println("suppressed ${e.suppressed.contentToString()}")
    }
    println("scope active at the end=${scope.isActive}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "scope active right after cancel=true"
// stdout: "await threw file, cancellation=false"
// stdout: "suppressed [java.io.IOException: socket]"
// stdout: "scope active at the end=false"
// exit: 0

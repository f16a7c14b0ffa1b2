// CAN-3: awaiting a cancelled Deferred ends a coroutine that nobody cancelled.
// Situation of Kotlin/kotlinx.coroutines#3658, written from scratch.
package kx3658

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val token = CompletableDeferred<String>()
    val client = launch {
        launch {
            try {
                awaitCancellation()
            } finally {
                println("heartbeat stopped")
            }
        }
        try {
            println("using ${token.await()}")
        } catch (e: CancellationException) {
            println("await threw '${e.message}' while active=$isActive")
            throw e
        }
    }
    delay(100)
    token.cancel(CancellationException("token revoked"))
    client.join()
    println("client cancelled=${client.isCancelled}, main active=$isActive")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "await threw 'token revoked' while active=true"
// stdout: "heartbeat stopped"
// stdout: "client cancelled=true, main active=true"
// exit: 0

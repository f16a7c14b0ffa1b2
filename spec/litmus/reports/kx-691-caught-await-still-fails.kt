// EXC-4, CAN-12: catching around await does not save the parent, unless the parent is a supervisor.
// Situation of Kotlin/kotlinx.coroutines#691, written from scratch.
package kx691

import kotlinx.coroutines.*
import java.io.IOException

suspend fun CoroutineScope.lookUp(label: String) {
    val price = async {
        delay(50)
        throw IOException("price feed down")
    }
    try {
        price.await()
    } catch (e: Exception) {
        println("$label: caught, cancellation=${e is CancellationException}, active=$isActive")
    }
}

fun main() = runBlocking<Unit> {
    try {
        coroutineScope { lookUp("plain") }
        println("plain scope returned")
    } catch (e: IOException) {
        println("plain scope threw again: ${e.message}")
    }
    supervisorScope { lookUp("supervised") }
    println("supervised scope returned")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "plain: caught, cancellation=false, active=false"
// stdout: "plain scope threw again: price feed down"
// stdout: "supervised: caught, cancellation=false, active=true"
// stdout: "supervised scope returned"
// exit: 0

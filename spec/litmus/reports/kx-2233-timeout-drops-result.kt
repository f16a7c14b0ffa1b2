// CAN-9: the block returns its resource, yet the caller gets null and cannot release it.
// Situation of Kotlin/kotlinx.coroutines#2233, written from scratch.
package kx2233

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val slot = withTimeoutOrNull(100) {
        withContext(NonCancellable) { delay(200) }
        println("slot 3 taken")
        3
    }
    if (slot == null) {
        println("caller saw a timeout and releases nothing")
    } else {
        println("slot $slot released")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "slot 3 taken"
// stdout: "caller saw a timeout and releases nothing"
// exit: 0

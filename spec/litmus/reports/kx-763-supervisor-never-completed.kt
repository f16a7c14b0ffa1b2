// JOB-3, EXC-5: a hand-made SupervisorJob child shields the failure but is never completed.
// Situation of Kotlin/kotlinx.coroutines#763, written from scratch.
package kx763

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    coroutineScope {
        val shield = SupervisorJob(coroutineContext.job)
        val avatar = async(shield) { throw IOException("missing image") }
        try {
            avatar.await()
        } catch (e: IOException) {
            println("recovered from ${e.message}")
        }
        println("shield active=${shield.isActive} children=${shield.children.count()}")
    }
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "recovered from missing image"
// stdout: "shield active=true children=0"
// exit: 3

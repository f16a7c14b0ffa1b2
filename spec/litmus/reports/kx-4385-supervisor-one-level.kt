// EXC-5: a withContext between a supervisor and a launch removes the supervision.
// Situation of Kotlin/kotlinx.coroutines#4385, written from scratch.
package kx4385

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val log = CoroutineExceptionHandler { ctx, e -> println("handler: ${e.message}") }
    try {
        supervisorScope {
            launch(log) { throw IOException("direct child") }
            launch {
                try {
                    delay(300)
                    println("bystander finished")
                } catch (e: CancellationException) {
                    println("bystander cancelled")
                }
            }
            delay(100)
            withContext(CoroutineName("step")) {
                launch(log) { throw IOException("grandchild") }
            }
            println("after withContext")
        }
    } catch (e: IOException) {
        println("supervisorScope threw: ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "handler: direct child"
// stdout: "bystander cancelled"
// stdout: "supervisorScope threw: grandchild"
// exit: 0

// JOB-4, JOB-9: complete() does not stop new children while an old one is still running.
// Situation of Kotlin/kotlinx.coroutines#3322, written from scratch.
package kx3322

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val pool = Job()
    val scope = CoroutineScope(coroutineContext + pool)
    scope.launch {
        delay(100)
        println("old task done")
    }
    println("first complete=${pool.complete()}, second complete=${pool.complete()}")
    println("draining: active=${pool.isActive} completed=${pool.isCompleted}")
    scope.launch {
        delay(250)
        println("task added while draining done")
    }
    pool.join()
    val refused = scope.launch { println("task added after the drain ran") }
    refused.join()
    println("refused cancelled=${refused.isCancelled}, pool cancelled=${pool.isCancelled}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "first complete=true, second complete=false"
// stdout: "draining: active=true completed=false"
// stdout: "old task done"
// stdout: "task added while draining done"
// stdout: "refused cancelled=true, pool cancelled=false"
// exit: 0

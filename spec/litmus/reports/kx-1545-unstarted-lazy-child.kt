// JOB-3: a scope waits for a lazy child that nothing starts.
// Situation of Kotlin/kotlinx.coroutines#1545, written from scratch.
package kx1545

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val cached = true
    coroutineScope {
        val download = async(start = CoroutineStart.LAZY) { "fresh" }
        if (cached) {
            println("served from cache")
        } else {
            println(download.await())
        }
        println("download active=${download.isActive} completed=${download.isCompleted}")
    }
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "served from cache"
// stdout: "download active=false completed=false"
// exit: 3

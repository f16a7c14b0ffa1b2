// CTX-3: withContext(Job()) cuts the block off from its caller's cancellation.
// Situation of Kotlin/kotlinx.coroutines#1823, written from scratch.
package kx1823

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val detached = Job()
    val caller = launch {
        withContext(detached) {
            delay(250)
            println("block survived, active=$isActive")
        }
        println("caller resumed, active=$isActive")
        yield()
        println("caller passed a suspension point")
    }
    delay(100)
    println("children: caller=${caller.children.count()} detached=${detached.children.count()}")
    caller.cancelAndJoin()
    println("joined, detached still active=${detached.isActive}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "children: caller=0 detached=1"
// stdout: "block survived, active=true"
// stdout: "caller resumed, active=false"
// stdout: "joined, detached still active=true"
// exit: 0

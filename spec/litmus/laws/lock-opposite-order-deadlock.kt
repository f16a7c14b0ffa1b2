// LOCK-1: two coroutines that take two mutexes in opposite orders wait for each other for good.
package laws.lock_opposite_order_deadlock

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

suspend fun swap(who: String, first: Mutex, second: Mutex) = first.withLock {
    println("$who has one")
    yield()
    second.withLock { println("$who has both") }
}

fun main() = runBlocking<Unit> {
    val fork = Mutex()
    val knife = Mutex()
    launch { swap("left", fork, knife) }
    launch { swap("right", knife, fork) }
    delay(50)
    println("fork=${fork.isLocked} knife=${knife.isLocked}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "left has one"
// stdout: "right has one"
// stdout: "fork=true knife=true"
// exit: 3

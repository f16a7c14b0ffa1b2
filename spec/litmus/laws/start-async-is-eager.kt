// START-2: async runs without await, in the same queue order as launch; only LAZY waits.
package laws.start_async_is_eager

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch { println("launch before") }
    val eager = async { println("async") }
    val lazy = async(start = CoroutineStart.LAZY) { println("lazy async") }
    launch { println("launch after") }
    yield()
    println("before any await: completed ${eager.isCompleted} ${lazy.isCompleted}")
    lazy.await()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "launch before"
// stdout: "async"
// stdout: "launch after"
// stdout: "before any await: completed true false"
// stdout: "lazy async"
// exit: 0

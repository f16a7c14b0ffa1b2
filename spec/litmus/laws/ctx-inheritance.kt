// CTX-1, CTX-3: the rightmost element per key wins, children inherit all but the Job, and a Job argument replaces the parent.
package laws.ctx_inheritance

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch(CoroutineName("a") + CoroutineName("b")) {
        val outer = coroutineContext.job
        launch {
            println("inherited ${coroutineContext[CoroutineName] == CoroutineName("b")}, own job ${coroutineContext.job != outer}")
        }
        launch(CoroutineName("c")) {
            println("overridden ${coroutineContext[CoroutineName] == CoroutineName("c")}")
        }
    }.join()
    val other = Job()
    val p = launch {
        launch(other) {
            println("own job is the argument ${coroutineContext.job == other}")
            delay(200)
            println("adopted child outlives its launcher")
        }
        awaitCancellation()
    }
    delay(100)
    p.cancelAndJoin()
    println("launcher done, adopted ${other.children.count()}")
    other.complete()
    other.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "inherited true, own job true"
// stdout: "overridden true"
// stdout: "own job is the argument false"
// stdout: "launcher done, adopted 1"
// stdout: "adopted child outlives its launcher"
// exit: 0

// DISP-1: calls that can finish on the spot let no queued coroutine run; yield goes to the back of the queue.
package laws.disp_no_suspension

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val done = CompletableDeferred<Int>()
    done.complete(1)
    launch {
        println("a1")
        yield()
        println("a2")
    }
    launch { println("b") }
    delay(0)
    done.join()
    done.await()
    coroutineScope { }
    withContext(CoroutineName("x")) { }
    withTimeout(1000) { }
    println("main before yield")
    yield()
    println("main after yield")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "main before yield"
// stdout: "a1"
// stdout: "b"
// stdout: "main after yield"
// stdout: "a2"
// exit: 0

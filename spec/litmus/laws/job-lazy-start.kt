// JOB-2: start, join and gaining a child all activate a New job; cancelling a New job ends it on the spot without its body.
package laws.job_lazy_start

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val a = launch(start = CoroutineStart.LAZY) { println("a runs") }
    yield()
    println("first start ${a.start()}, second start ${a.start()}")
    a.join()
    val b = launch(start = CoroutineStart.LAZY) { println("b runs") }
    b.join()
    val c = launch(start = CoroutineStart.LAZY) { println("c runs") }
    val child = Job(c)
    println("c active after gaining a child ${c.isActive}")
    child.complete()
    c.join()
    val d = launch(start = CoroutineStart.LAZY) { println("unreachable") }
    d.cancel()
    println("d completed ${d.isCompleted}, start ${d.start()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "first start true, second start false"
// stdout: "a runs"
// stdout: "b runs"
// stdout: "c active after gaining a child true"
// stdout: "c runs"
// stdout: "d completed true, start false"
// exit: 0

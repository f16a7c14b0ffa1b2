// JOB-9: only the call that ends the body returns true, and only completeExceptionally cancels the children.
package laws.job_complete_once

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val a = Job()
    val childOfA = Job(a)
    println("complete ${a.complete()}, again ${a.complete()}, exceptionally ${a.completeExceptionally(IOException("late"))}")
    println("child active ${childOfA.isActive}")
    childOfA.complete()
    println("cancelled ${a.isCancelled}, once final ${a.complete()}")
    val b = Job()
    val childOfB = Job(b)
    println("exceptionally ${b.completeExceptionally(IOException("boom"))}, child cancelled ${childOfB.isCancelled}")
    val c = Job()
    c.cancel()
    println("after cancel ${c.complete()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "complete true, again false, exceptionally false"
// stdout: "child active true"
// stdout: "cancelled false, once final false"
// stdout: "exceptionally true, child cancelled true"
// stdout: "after cancel false"
// exit: 0

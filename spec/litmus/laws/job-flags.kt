// JOB-1: each of the six states has its own isActive/isCompleted/isCancelled triple, except that Completing reads like Active.
package laws.job_flags

import kotlinx.coroutines.*

fun show(label: String, j: Job) {
    println("$label active=${j.isActive} completed=${j.isCompleted} cancelled=${j.isCancelled}")
}

fun main() = runBlocking<Unit> {
    val gate = Job()
    val a = launch(start = CoroutineStart.LAZY) { launch { gate.join() } }
    show("new", a)
    a.start()
    show("active", a)
    yield()
    show("completing", a)
    gate.complete()
    a.join()
    show("completed", a)
    a.cancel()
    show("completed, then cancel", a)
    val b = launch { awaitCancellation() }
    yield()
    b.cancel()
    show("cancelling", b)
    b.join()
    show("cancelled", b)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "new active=false completed=false cancelled=false"
// stdout: "active active=true completed=false cancelled=false"
// stdout: "completing active=true completed=false cancelled=false"
// stdout: "completed active=false completed=true cancelled=false"
// stdout: "completed, then cancel active=false completed=true cancelled=false"
// stdout: "cancelling active=false completed=false cancelled=true"
// stdout: "cancelled active=false completed=true cancelled=true"
// exit: 0

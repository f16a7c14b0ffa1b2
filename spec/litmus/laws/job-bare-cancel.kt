// JOB-10: a bare Job has no body to wait for, so cancel finishes it as soon as it has no children; losing its children does not.
package laws.job_bare_cancel

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val a = Job()
    a.cancel()
    println("childless: completed ${a.isCompleted}, complete ${a.complete()}")
    val b = Job()
    launch(b) { }.join()
    println("children gone: active ${b.isActive}")
    launch(b) { awaitCancellation() }
    yield()
    b.cancel()
    println("with a child: completed ${b.isCompleted}, complete ${b.complete()}")
    b.join()
    println("completed ${b.isCompleted}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "childless: completed true, complete false"
// stdout: "children gone: active true"
// stdout: "with a child: completed false, complete false"
// stdout: "completed true"
// exit: 0

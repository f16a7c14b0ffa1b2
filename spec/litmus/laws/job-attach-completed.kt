// JOB-4: a child of a finished parent, even a successful one, is cancelled and left parentless, so it reports its own failure.
package laws.job_attach_completed

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("handler ${e.message}") }
    val parent = launch { }
    parent.join()
    val a = launch(parent) { println("unreachable") }
    println("cancelled ${a.isCancelled}, completed ${a.isCompleted}, children ${parent.children.count()}")
    a.join()
    launch(parent + handler, start = CoroutineStart.ATOMIC) { error("orphan") }.join()
    println("parent cancelled ${parent.isCancelled}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancelled true, completed false, children 0"
// stdout: "handler orphan"
// stdout: "parent cancelled false"
// exit: 0

// JOB-3: a parent waits for every attached child, even a New coroutine or a bare Job that nobody completes.
package laws.job_waits_for_children

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = launch {
        launch(start = CoroutineStart.LAZY) { println("unreachable") }
        Job(coroutineContext.job)
        println("body ends")
    }
    delay(100)
    println("completed ${parent.isCompleted}, children ${parent.children.count()}")
    parent.cancelChildren()
    println("completed ${parent.isCompleted}, cancelled ${parent.isCancelled}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body ends"
// stdout: "completed false, children 2"
// stdout: "completed true, cancelled false"
// exit: 0

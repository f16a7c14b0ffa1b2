// EXC-8a: a bare job that is no root keeps its failure to itself, if all that is above it is a root SupervisorJob.
package laws.exc_lost_bare_job_below_root

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val root = SupervisorJob()
    val bare = Job(root)
    bare.invokeOnCompletion { println("bare ends with ${it?.message}") }
    root.invokeOnCompletion { println("root ends with ${it?.message}") }
    println("accepted ${bare.completeExceptionally(IllegalStateException("lost"))}")
    root.complete()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "bare ends with lost"
// stdout: "accepted true"
// stdout: "root ends with null"
// exit: 0

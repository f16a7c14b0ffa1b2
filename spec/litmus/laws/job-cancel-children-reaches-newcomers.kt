// JOB-4: cancelChildren reaches a new child behind one that is still attached, unless that is alone.
package laws.job_cancel_children_reaches_newcomers

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    for (count in 1..3) {
        val parent = Job()
        val children = List(count) { Job(parent) }
        val newcomers = mutableListOf<Job>()
        for (child in children) child.invokeOnCompletion { newcomers += Job(parent) }
        parent.cancelChildren()
        println(newcomers.map { it.isCancelled })
    }
    val parent = Job()
    val newcomers = mutableListOf<Job>()
    val slow = launch(parent) { awaitCancellation() }
    Job(slow).invokeOnCompletion { newcomers += Job(parent) }
    parent.cancelChildren()
    println(newcomers.map { it.isCancelled })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[false]"
// stdout: "[true, true]"
// stdout: "[true, true, true]"
// stdout: "[false]"
// exit: 0

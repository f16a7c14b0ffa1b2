// JOB-7: a waiting parent is just one more handler of its child, so it finishes before handlers registered after it began to wait.
package laws.job_parent_finishes_inside_child

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = Job()
    val child = Job(parent)
    parent.invokeOnCompletion { println("parent handler") }
    child.invokeOnCompletion { println("early child handler, parent has ${parent.children.count()} children") }
    parent.complete()
    child.invokeOnCompletion { println("late child handler, parent completed ${parent.isCompleted}") }
    child.complete()
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "early child handler, parent has 0 children"
// stdout: "parent handler"
// stdout: "late child handler, parent completed true"
// stdout: "end"
// exit: 0

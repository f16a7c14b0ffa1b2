// JOB-8: a failing body cancels a bare sibling, whose handler throws. That comes out of the builder if the body ran inside it, and is else an internal error.
package laws.job_handler_throws_at_a_bodys_end

import kotlinx.coroutines.*

fun parent(name: String) = Job().also { Job(it).invokeOnCompletion { error(name) } }

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("reported, an Error: ${e is Error}, from ${e.cause?.cause?.cause?.message}") }
    val dispatched = launch(parent("dispatched") + handler) { error("body") }
    yield()
    println("completed ${dispatched.isCompleted}")
    try {
        launch(parent("undispatched") + handler, CoroutineStart.UNDISPATCHED) { error("body") }
        println("launch returns")
    } catch (e: RuntimeException) {
        println("launch throws, from ${e.cause?.cause?.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "reported, an Error: true, from dispatched"
// stdout: "completed false"
// stdout: "launch throws, from undispatched"
// exit: 0

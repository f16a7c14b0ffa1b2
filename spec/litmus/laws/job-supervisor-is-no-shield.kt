// JOB-3: launch(SupervisorJob(parent)) does contain a failure, but nothing completes that job, so the parent never finishes.
package laws.job_supervisor_is_no_shield

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("handler ${e.message}") }
    launch(SupervisorJob(coroutineContext[Job]) + handler) { error("boom") }.join()
    println("active $isActive, children ${coroutineContext.job.children.count()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "handler boom"
// stdout: "active true, children 1"
// exit: 3

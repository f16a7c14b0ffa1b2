// EXC-8b: a bare Job below supervisorScope accepts a launch's failure, the supervisor refuses it, and nobody reports it.
package laws.exc_lost_job_under_supervisor

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("handler ${e.message}") }
    supervisorScope {
        val middle = Job(coroutineContext.job)
        launch(middle + handler) { error("lost") }.join()
        println("middle cancelled ${middle.isCancelled}, supervisor active $isActive")
    }
    val middle = Job(SupervisorJob())
    launch(middle + handler) { error("reported when no coroutine is above") }.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "middle cancelled true, supervisor active true"
// stdout: "handler reported when no coroutine is above"
// exit: 0

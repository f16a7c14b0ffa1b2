// What a cancellation says of a job that is not cancelling.
import kotlinx.coroutines.*

fun message(job: Job) = runCatching { job.ensureActive() }.exceptionOrNull()?.message

fun main() = runBlocking<Unit> {
    val failed = Job().apply { completeExceptionally(Error()) }
    val completed = Job().apply { complete() }
    for (parent in listOf(failed, completed)) println(message(Job(parent)))
    println(message(failed))
    println(message(completed))
    println(message(launch { }.apply { join() }))
    val unstarted = async(start = CoroutineStart.LAZY) { }
    val refusal = "java.lang.IllegalStateException: Job is still new or active: LazyDeferredCoroutine{New}"
    for (result in listOf(runCatching { unstarted.ensureActive() }, runCatching { withContext(unstarted) { } })) {
        println("${result.exceptionOrNull()}".startsWith(refusal))
    }
    unstarted.cancel()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Parent job is Cancelled"
// stdout: "Parent job is Completed"
// stdout: "Job was cancelled"
// stdout: "JobImpl has completed normally"
// stdout: "StandaloneCoroutine has completed normally"
// stdout: "true"
// stdout: "true"
// exit: 0

// A cancellation's text names the job that made it.
import kotlinx.coroutines.*

fun check(e: Throwable, text: String) = println("${"$e".startsWith("kotlinx.coroutines.JobCancellationException: $text")} $text")

fun main() = runBlocking<Unit> {
    val job = launch {
        launch { try { delay(900) } catch (e: Exception) { check(e, "StandaloneCoroutine was cancelled; job=StandaloneCoroutine{Cancelling}") } }
    }
    delay(100)
    job.cancelAndJoin()
    runCatching {
        coroutineScope {
            launch { try { delay(900) } catch (e: Exception) { check(e, "Parent job is Cancelling; job=ScopeCoroutine{Cancelling}") } }
            launch { error("x") }
            try { delay(900) } catch (e: Exception) { check(e, "ScopeCoroutine is cancelling; job=ScopeCoroutine{Cancelling}") }
        }
    }
    SupervisorJob().apply { cancel() }.invokeOnCompletion { check(it!!, "Job was cancelled; job=SupervisorJobImpl{Cancelled}") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "true StandaloneCoroutine was cancelled; job=StandaloneCoroutine{Cancelling}"
// stdout: "true Parent job is Cancelling; job=ScopeCoroutine{Cancelling}"
// stdout: "true ScopeCoroutine is cancelling; job=ScopeCoroutine{Cancelling}"
// stdout: "true Job was cancelled; job=SupervisorJobImpl{Cancelled}"
// exit: 0

// A test that cannot finish is cancelled when its real time is up, and fails.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.time.Duration.Companion.seconds

fun attempt(body: suspend TestScope.() -> Unit) {
    try {
        runTest(timeout = 1.seconds, testBody = body)
    } catch (e: AssertionError) {
        println("${e::class.simpleName}, suppressed ${e.suppressed.map { it.message }}")
        println(e.message!!.startsWith("After waiting for 1s, there were active child jobs: [StandaloneCoroutine{Active}"))
    }
}

fun main() {
    attempt { launch { try { awaitCancellation() } finally { error("in clean-up") } } }
    runTest(timeout = 1.seconds) {
        try {
            CompletableDeferred<Unit>().await()
        } catch (e: CancellationException) {
            println(e.message)
        }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "UncompletedCoroutinesError, suppressed [in clean-up]"
// stdout: "true"
// stdout: "The test timed out"
// uncaught: "kotlinx.coroutines.test.UncompletedCoroutinesError: After waiting for 1s, the test body did not run to completion"
// exit: 1

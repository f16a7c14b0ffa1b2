// What a test's context holds, and what it refuses.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*

fun main() {
    println(runCatching { runTest(Dispatchers.Default) { } })
    println(runCatching { runTest(CoroutineExceptionHandler { _, _ -> }) { } })
    val stray = IllegalStateException("stray")
    val failed = runCatching {
        runTest {
            println("$this, has a handler: ${coroutineContext[CoroutineExceptionHandler] != null}")
            repeat(2) { launch(SupervisorJob()) { throw stray } }
            GlobalScope.launch { error("global") }.join()
            yield()
            cancel()
        }
    }
    val thrown = failed.exceptionOrNull()!!
    println("$thrown, suppressed ${thrown.suppressed.size}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Failure(java.lang.IllegalArgumentException: Dispatcher must implement TestDispatcher: Dispatchers.Default)"
// stdout: "Failure(java.lang.IllegalArgumentException: A CoroutineExceptionHandler was passed to TestScope. Please pass it as an argument to a `launch` or `async` block on an already-created scope if uncaught exceptions require special treatment.)"
// stdout: "TestScope[test started], has a handler: true"
// stdout: "kotlinx.coroutines.JobCancellationException: TestScopeImpl was cancelled; job=TestScope[test ended], suppressed 2"
// exit: 0

// Real time passes while a test's clock runs on for ever.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.time.Duration.Companion.seconds

fun main() {
    val ticker = runCatching { runTest(timeout = 1.seconds) { launch { while (true) delay(1_000) } } }
    println(ticker.exceptionOrNull()!!::class.simpleName)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "UncompletedCoroutinesError"
// exit: 0

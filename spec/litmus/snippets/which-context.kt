// Inside a scope's receiver, coroutineContext and isActive are the scope's, not the caller's.
import kotlinx.coroutines.*

suspend fun CoroutineScope.report() {
    println("${coroutineContext[CoroutineName]} ${currentCoroutineContext()[CoroutineName]} ${kotlin.coroutines.coroutineContext[CoroutineName]}")
}

fun main() = runBlocking(CoroutineName("root")) outer@{
    withContext(CoroutineName("inner")) { this@outer.report() }
    val other = Job().apply { cancel() }
    launch {
        with(other) { println("job: $isActive, scope: ${this@launch.isActive}") }
        "text".run { println("$length $isActive") }
        other.let { println(isActive) }
    }.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "CoroutineName(root) CoroutineName(inner) CoroutineName(inner)"
// stdout: "job: false, scope: true"
// stdout: "4 true"
// stdout: "true"
// exit: 0

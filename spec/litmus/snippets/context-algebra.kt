// Contexts combine, print and compare.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun describe(context: CoroutineContext = EmptyCoroutineContext) = println("$context")

fun main() {
    val context = Dispatchers.IO + CoroutineName("a") + CoroutineName("b")
    describe()
    describe(context)
    describe(context + Dispatchers.Default + NonCancellable)
    describe(context.minusKey(CoroutineName))
    println(context == CoroutineName("b") + Dispatchers.IO)
    println("${context.isActive} ${context[Job]} ${runCatching { context.job }}")
    println(GlobalScope.isActive)
    runBlocking { println(this === coroutineContext[Job]) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "EmptyCoroutineContext"
// stdout: "[CoroutineName(b), Dispatchers.IO]"
// stdout: "[CoroutineName(b), NonCancellable, Dispatchers.Default]"
// stdout: "Dispatchers.IO"
// stdout: "true"
// stdout: "true null Failure(java.lang.IllegalStateException: Current context doesn't contain Job in it: [CoroutineName(b), Dispatchers.IO])"
// stdout: "true"
// stdout: "true"
// exit: 0

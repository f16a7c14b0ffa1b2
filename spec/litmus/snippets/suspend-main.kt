// `suspend fun main` has no job or dispatcher, so its children run on Default.
import kotlinx.coroutines.*
import kotlin.coroutines.*

suspend fun main() {
    println(currentCoroutineContext())
    println(currentCoroutineContext()[Job])
    yield()
    val sum = coroutineScope {
        val a = async { delay(200); println(coroutineContext[ContinuationInterceptor]); 20 }
        launch(Dispatchers.Unconfined) { println("in place") }
        println("started")
        a.await() + withContext(CoroutineName("b")) { delay(100); 22 }
    }
    println(sum)
    withTimeout(100) { awaitCancellation() }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "EmptyCoroutineContext"
// stdout: "null"
// stdout: "in place"
// stdout: "started"
// stdout: "Dispatchers.Default"
// stdout: "42"
// uncaught: "CancellationException"
// exit: 1

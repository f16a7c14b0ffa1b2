// A dispatcher that runs each task inside dispatch, and one that passes its tasks on.
import kotlinx.coroutines.*
import kotlin.coroutines.*

object Direct : CoroutineDispatcher() {
    override fun dispatch(context: CoroutineContext, block: Runnable) { println("<"); block.run(); println(">") }
    override fun toString() = "Direct"
}

class Passing(private val inner: CoroutineDispatcher) : CoroutineDispatcher() {
    override fun isDispatchNeeded(context: CoroutineContext): Boolean { println("asked"); return inner.isDispatchNeeded(context) }
    override fun dispatch(context: CoroutineContext, block: Runnable) = inner.dispatch(context, Runnable { println("task"); block.run() })
}

suspend fun work(gate: Deferred<Int>) {
    println("start")
    yield()
    println(coroutineScope { async { gate.await() }.await() })
    println(suspendCoroutine<Int> { it.resume(2) })
    withContext(CoroutineName("inner")) { yield(); println("yielded in a scope") }
    try { suspendCancellableCoroutine<Unit> { } } finally { println("cancelled") }
}

fun main() = runBlocking<Unit> {
    val loop = coroutineContext[CoroutineDispatcher]!!
    for (dispatcher in listOf(Direct, Passing(loop))) {
        val gate = CompletableDeferred<Int>()
        val job = launch(dispatcher) { work(gate) }
        delay(100)
        gate.complete(1)
        delay(100)
        job.cancelAndJoin()
        println(withContext(dispatcher) { coroutineContext[ContinuationInterceptor] === dispatcher })
        launch(dispatcher, CoroutineStart.LAZY) { println("lazy") }.join()
        launch(dispatcher + Job().apply { cancel() }) { println("never") }.join()
    }
    println(Direct + CoroutineName("n"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "<"
// stdout: "start"
// stdout: "<"
// stdout: "<"
// stdout: ">"
// stdout: ">"
// stdout: ">"
// stdout: "<"
// stdout: "<"
// stdout: "1"
// stdout: "2"
// stdout: "<"
// stdout: "yielded in a scope"
// stdout: ">"
// stdout: ">"
// stdout: ">"
// stdout: "<"
// stdout: "cancelled"
// stdout: ">"
// stdout: "<"
// stdout: ">"
// stdout: "true"
// stdout: "<"
// stdout: "lazy"
// stdout: ">"
// stdout: "<"
// stdout: ">"
// stdout: "asked"
// stdout: "task"
// stdout: "start"
// stdout: "asked"
// stdout: "task"
// stdout: "asked"
// stdout: "task"
// stdout: "asked"
// stdout: "task"
// stdout: "asked"
// stdout: "task"
// stdout: "1"
// stdout: "2"
// stdout: "asked"
// stdout: "task"
// stdout: "yielded in a scope"
// stdout: "asked"
// stdout: "task"
// stdout: "cancelled"
// stdout: "asked"
// stdout: "task"
// stdout: "true"
// stdout: "asked"
// stdout: "task"
// stdout: "lazy"
// stdout: "asked"
// stdout: "task"
// stdout: "[CoroutineName(n), Direct]"
// exit: 0

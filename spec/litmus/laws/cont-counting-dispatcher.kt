// CONT-5: a delegating dispatcher shows which operations dispatch: launch, yield and a waiting await do, a same-dispatcher withContext does not.
import kotlinx.coroutines.*
import kotlin.coroutines.*

class Counting(private val inner: CoroutineDispatcher) : CoroutineDispatcher() {
    var count = 0
    override fun dispatch(context: CoroutineContext, block: Runnable) {
        count++
        inner.dispatch(context, block)
    }
}

fun main() = runBlocking<Unit> {
    val counting = Counting(coroutineContext[ContinuationInterceptor] as CoroutineDispatcher)
    launch(counting) {
        println("started ${counting.count}")
        withContext(CoroutineName("same")) { println("withContext ${counting.count}") }
        yield()
        println("yield ${counting.count}")
        async { }.await()
        println("await ${counting.count}")
        launch(start = CoroutineStart.UNDISPATCHED) { }.join()
        println("undispatched ${counting.count}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "started 1"
// stdout: "withContext 1"
// stdout: "yield 2"
// stdout: "await 4"
// stdout: "undispatched 4"
// exit: 0

// An interceptor sees the start and each real resumption, but not a call that does not suspend.
import kotlin.coroutines.*

class Tracer : ContinuationInterceptor {
    override val key = ContinuationInterceptor
    override fun <T> interceptContinuation(continuation: Continuation<T>): Continuation<T> {
        println("wrapping")
        return Continuation(continuation.context) { result ->
            println("before ${result.getOrNull()}")
            continuation.resumeWith(result)
            println("after ${result.getOrNull()}")
        }
    }
}

fun main() {
    var parked: Continuation<String>? = null
    suspend {
        println(suspendCoroutine<String> { it.resume("at once") })
        println(suspendCoroutine<String> { parked = it })
    }.startCoroutine(Continuation(Tracer()) { println("finished") })
    parked?.resume("later")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "wrapping"
// stdout: "before kotlin.Unit"
// stdout: "at once"
// stdout: "after kotlin.Unit"
// stdout: "before later"
// stdout: "later"
// stdout: "finished"
// stdout: "after later"
// exit: 0

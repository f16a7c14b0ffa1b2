// DISP-8: a dispatcher that is narrow enough already is its own view.
package laws.disp_view_of_a_narrow_dispatcher

import kotlinx.coroutines.*
import kotlin.coroutines.*

fun main() = runBlocking<Unit> {
    val two = Dispatchers.IO.limitedParallelism(2)
    println((1..3).map { two.limitedParallelism(it) === two })
    val loop = coroutineContext[ContinuationInterceptor] as CoroutineDispatcher
    println(loop.limitedParallelism(1) === loop)
    println(withContext(two.limitedParallelism(1)) { "a view of a view runs its tasks" })
    println(runCatching { two.limitedParallelism(0) })
    println(runCatching { Dispatchers.Unconfined.limitedParallelism(1) })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[false, true, true]"
// stdout: "true"
// stdout: "a view of a view runs its tasks"
// stdout: "Failure(java.lang.IllegalArgumentException: Expected positive parallelism level, but got 0)"
// stdout: "Failure(java.lang.UnsupportedOperationException: limitedParallelism is not supported for Dispatchers.Unconfined)"
// exit: 0

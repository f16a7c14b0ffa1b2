// SEL-3: registering a clause starts a lazy job, but clauses after a ready one are never registered.
package laws.sel_starts_lazy_clauses

import kotlinx.coroutines.*
import kotlinx.coroutines.selects.*

fun main() = runBlocking<Unit> {
    val before = async(start = CoroutineStart.LAZY) { println("before runs"); 1 }
    val ready = CompletableDeferred(2)
    val after = async(start = CoroutineStart.LAZY) { println("after runs"); 3 }
    val value = select<Int> {
        before.onAwait { it }
        ready.onAwait { it }
        after.onAwait { it }
    }
    println("value $value, before active=${before.isActive}, after active=${after.isActive}")
    yield()
    after.cancel()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "value 2, before active=true, after active=false"
// stdout: "before runs"
// exit: 0

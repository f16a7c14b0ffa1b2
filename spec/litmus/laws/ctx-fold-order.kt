// CTX-2: a context lists its elements oldest first; a replaced one moves to the end, but the dispatcher stays last.
package laws.ctx_fold_order

import kotlinx.coroutines.*

fun main() {
    println(CoroutineName("a") + NonCancellable)
    println(CoroutineName("a") + NonCancellable + CoroutineName("b"))
    println(Dispatchers.Unconfined + CoroutineName("a") + NonCancellable)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[CoroutineName(a), NonCancellable]"
// stdout: "[NonCancellable, CoroutineName(b)]"
// stdout: "[CoroutineName(a), NonCancellable, Dispatchers.Unconfined]"
// exit: 0

// CAN-12: a parent cancelled by the child it awaits sees the child's failure at once, and catching it does not save the parent.
package laws.can_await_failing_child

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    try {
        coroutineScope {
            val d = async {
                launch(start = CoroutineStart.ATOMIC) {
                    withContext(NonCancellable) { delay(100) }
                    println("grandchild ends")
                }
                error("boom")
            }
            try {
                d.await()
            } catch (e: IllegalStateException) {
                println("await threw ${e.message}, deferred completed ${d.isCompleted}, scope active $isActive")
            }
        }
    } catch (e: IllegalStateException) {
        println("scope threw ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "await threw boom, deferred completed false, scope active false"
// stdout: "grandchild ends"
// stdout: "scope threw boom"
// exit: 0

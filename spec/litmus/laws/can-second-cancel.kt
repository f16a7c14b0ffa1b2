// CAN-1: a second cancel walks nothing, even while the first has yet to reach a child.
package laws.can_second_cancel

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = Job()
    val first = Job(parent)
    val second = Job(parent)
    first.invokeOnCompletion {
        parent.cancel(CancellationException("again"))
        println("second cancel returned, other child active ${second.isActive}")
    }
    second.invokeOnCompletion { e -> println("other child got ${e?.message}") }
    parent.cancel(CancellationException("once"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "second cancel returned, other child active true"
// stdout: "other child got once"
// exit: 0

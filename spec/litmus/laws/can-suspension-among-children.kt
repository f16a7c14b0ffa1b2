// CAN-1: a job's own suspension is cancelled after the children that it had when it suspended, and before later ones.
package laws.can_suspension_among_children

import kotlinx.coroutines.*

suspend fun wait(name: String) {
    try {
        awaitCancellation()
    } finally {
        println(name)
    }
}

fun main() = runBlocking<Unit> {
    val parent = launch {
        launch { wait("earlier child") }
        wait("parent")
    }
    yield()
    launch(parent) { wait("later child") }
    yield()
    parent.cancelAndJoin()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "earlier child"
// stdout: "parent"
// stdout: "later child"
// exit: 0

// CAN-4: only a queued value is checked, so an Unconfined waiter resumed in place gets its value although it is cancelled.
package laws.can_unconfined_resume_unchecked

import kotlinx.coroutines.*

suspend fun joinOwnChild(name: String, scope: CoroutineScope) {
    val child = Job(scope.coroutineContext.job)
    try {
        child.join()
        println("$name: join returned, active ${scope.isActive}")
    } catch (e: CancellationException) {
        println("$name: join threw")
    }
}

fun main() = runBlocking<Unit> {
    val queued = launch { joinOwnChild("queued", this) }
    val inPlace = launch(Dispatchers.Unconfined) { joinOwnChild("in place", this) }
    yield()
    queued.cancelAndJoin()
    inPlace.cancelAndJoin()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "queued: join threw"
// stdout: "in place: join returned, active false"
// exit: 0

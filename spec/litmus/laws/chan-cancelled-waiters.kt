// CHAN-5, CHAN-6: a waiter that is cancelled after it was served throws, and a receiver then loses its element.
package laws.chan_cancelled_waiters

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val channel = Channel<Int> { println("hook $it") }
    val unserved = launch { attempt { channel.send(1) } }
    yield()
    unserved.cancel()
    println("the unserved sender is cancelled")
    val sender = launch { attempt { channel.send(2) } }
    yield()
    println(channel.tryReceive())
    sender.cancel()
    val receivers = List(2) { launch { attempt { channel.receive() } } }
    yield()
    channel.trySend(3)
    receivers[0].cancel()
    println("the served receiver is cancelled")
    yield()
    channel.close()
    receivers[1].cancel()
    receivers.joinAll()
    val open = Channel<Int>(1) { println("hook $it") }
    launch { cancel(); attempt { open.send(4) }; attempt { open.send(5) }; attempt { open.receive() } }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "hook 1"
// stdout: "the unserved sender is cancelled"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "Value(2)"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "the served receiver is cancelled"
// stdout: "hook 3"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "throws ClosedReceiveChannelException: Channel was closed"
// stdout: "gives kotlin.Unit"
// stdout: "hook 5"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "gives 4"
// exit: 0

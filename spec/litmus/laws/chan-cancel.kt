// CHAN-4, CHAN-6: a cancel gives the hook every element, newest first, and then fails the senders, whose jobs go on.
package laws.chan_cancel

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val channel = Channel<Int>(2) { println("hook $it") }
    channel.send(1)
    channel.send(2)
    for (element in 3..4) launch(Dispatchers.Unconfined) {
        attempt { channel.send(element) }
        println("sender $element is active: $isActive")
    }
    channel.cancel()
    println("cancelled")
    attempt { channel.receive() }
    attempt { channel.send(5) }
    println("${channel.trySend(6).isClosed} ${channel.tryReceive()} ${channel.isEmpty} ${channel.isClosedForReceive}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "hook 4"
// stdout: "hook 3"
// stdout: "hook 2"
// stdout: "hook 1"
// stdout: "throws CancellationException: Channel was cancelled"
// stdout: "sender 3 is active: true"
// stdout: "throws CancellationException: Channel was cancelled"
// stdout: "sender 4 is active: true"
// stdout: "cancelled"
// stdout: "throws CancellationException: Channel was cancelled"
// stdout: "hook 5"
// stdout: "throws CancellationException: Channel was cancelled"
// stdout: "true Closed(java.util.concurrent.CancellationException: Channel was cancelled) false true"
// exit: 0

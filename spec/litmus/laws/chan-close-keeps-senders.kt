// CHAN-3: a close leaves the buffer and the waiting senders to be received, and the first cause stays.
package laws.chan_close_keeps_senders

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val channel = Channel<Int>(1)
    channel.invokeOnClose { println("closed with $it") }
    channel.send(1)
    launch { channel.send(2); println("sent 2") }
    yield()
    println("${channel.close()} ${channel.close(IllegalStateException("late"))}")
    attempt { channel.send(3) }
    println("${channel.isClosedForSend} ${channel.isClosedForReceive} ${channel.trySend(4)}")
    repeat(3) { attempt { channel.receive() } }
    println(channel.receiveCatching())
    attempt { channel.tryReceive().getOrThrow() }
    attempt { Channel<Int>().tryReceive().also { println(it) }.getOrThrow() }
    attempt { Channel<Int>(-3) }
    attempt { Channel<Int>(Channel.CONFLATED, BufferOverflow.DROP_LATEST) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "closed with null"
// stdout: "true false"
// stdout: "throws ClosedSendChannelException: Channel was closed"
// stdout: "true false Closed(kotlinx.coroutines.channels.ClosedSendChannelException: Channel was closed)"
// stdout: "gives 1"
// stdout: "gives 2"
// stdout: "throws ClosedReceiveChannelException: Channel was closed"
// stdout: "Closed(null)"
// stdout: "throws IllegalStateException: Trying to call 'getOrThrow' on a channel closed without a cause"
// stdout: "Value(Failed)"
// stdout: "throws IllegalStateException: Trying to call 'getOrThrow' on a failed result of a non-closed channel"
// stdout: "throws IllegalArgumentException: Invalid channel capacity: -3, should be >=0"
// stdout: "throws IllegalArgumentException: CONFLATED capacity cannot be used with non-default onBufferOverflow"
// stdout: "sent 2"
// exit: 0

// Situation of Kotlin/kotlinx.coroutines#1329: cancelling a consumeEach reader cancels the channel, unlike a for loop.
package reports.kx_1329_consumer_cancels_channel

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val notes = Channel<String>(Channel.UNLIMITED)
    val looping = launch { for (note in notes) println("loop read $note") }
    notes.send("a")
    delay(30)
    looping.cancelAndJoin()
    val consuming = launch { notes.consumeEach { println("consumer read $it") } }
    notes.send("b")
    delay(30)
    consuming.cancelAndJoin()
    try {
        notes.send("c")
        println("sent c")
    } catch (e: CancellationException) {
        println("send was cancelled, though the sender is active=$isActive")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "loop read a"
// stdout: "consumer read b"
// stdout: "send was cancelled, though the sender is active=true"
// exit: 0

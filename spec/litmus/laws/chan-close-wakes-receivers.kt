// CHAN-3: closing wakes the waiting receivers in order, each in the manner of its own call.
package laws.chan_close_wakes_receivers

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val feed = Channel<Int?>()
    launch { for (item in feed) println("loop got $item"); println("loop ended") }
    launch { println("catching: closed=${feed.receiveCatching().isClosed}") }
    launch { try { feed.receive() } catch (e: NoSuchElementException) { println("plain: ${e::class.simpleName}") } }
    yield()
    feed.send(null)
    yield()
    feed.close()
    println("closed")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "loop got null"
// stdout: "closed"
// stdout: "catching: closed=true"
// stdout: "plain: ClosedReceiveChannelException"
// stdout: "loop ended"
// exit: 0

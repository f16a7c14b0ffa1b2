// SEL-2: a clause that loses takes and sends nothing, but an onSend that was tried gives its element to the hook.
package laws.sel_losers

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val (a, b, c) = List(3) { Channel<String> { println("hook $it") } }
    val ready = Channel<String>(1).apply { send("ready") }
    println(select<String> {
        a.onSend("before") { "a" }
        ready.onReceive { it }
        println("the builder goes on, and the channel is empty: ${ready.isEmpty}")
        b.onSend("after") { "b" }
    })
    launch { c.send("late"); println("sent") }
    println(select<String> { a.onSend("waited") { "a" }; b.onReceive { it }; c.onReceive { it } })
    val cancelled = launch { attempt { select<Unit> { a.onSend("cancelled") { } } } }
    yield()
    cancelled.cancel()
    println("${a.tryReceive().isSuccess} ${b.trySend("nobody").isSuccess}")
    c.close()
    attempt { select<Unit> { c.onSend("closed") { } } }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "the builder goes on, and the channel is empty: true"
// stdout: "hook before"
// stdout: "ready"
// stdout: "sent"
// stdout: "hook waited"
// stdout: "late"
// stdout: "hook cancelled"
// stdout: "false false"
// stdout: "hook closed"
// stdout: "throws ClosedSendChannelException: Channel was closed"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// exit: 0

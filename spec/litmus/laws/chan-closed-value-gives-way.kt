// CHAN-5: a cancellation replaces a value that says "closed", and not the exception of a closed channel.
package laws.chan_closed_value_gives_way

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    for (cause in listOf(null, IllegalStateException("cause"))) {
        val channel = Channel<Int>()
        val waiters = listOf(
            launch { attempt { channel.receive() } },
            launch { attempt { channel.receiveCatching() } },
            launch { attempt { channel.iterator().hasNext() } },
            launch { attempt { select<Int> { channel.onReceive { it } } } },
        )
        yield()
        channel.close(cause)
        waiters.forEach { it.cancel() }
        waiters.joinAll()
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "throws ClosedReceiveChannelException: Channel was closed"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "throws IllegalStateException: cause"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// stdout: "throws IllegalStateException: cause"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// exit: 0

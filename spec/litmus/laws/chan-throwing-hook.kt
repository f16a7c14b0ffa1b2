// CHAN-7: a send or a cancel throws what its hook threw, and a cancelled waiter reports it.
package laws.chan_throwing_hook

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    fun channel(capacity: Int) = Channel<Int>(capacity) { error("hook $it") }
    fun show(thrown: Throwable?) = println("${thrown?.message} / ${thrown?.cause?.message} / ${thrown?.suppressed?.map { it.message }}")
    val full = channel(2).apply { send(1); send(2) }
    show(runCatching { full.cancel() }.exceptionOrNull())
    show(runCatching { channel(0).apply { close() }.send(3) }.exceptionOrNull())
    show(runCatching { channel(Channel.CONFLATED).apply { send(4); trySend(5) } }.exceptionOrNull())
    val handler = CoroutineExceptionHandler { _, thrown -> println("reported: ${thrown.message} / ${thrown.cause?.message}") }
    val waiter = launch(handler) { attempt { channel(0).send(6) } }
    yield()
    waiter.cancelAndJoin()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Exception in undelivered element handler for 2 / hook 2 / [hook 1]"
// stdout: "Exception in undelivered element handler for 3 / hook 3 / [Channel was closed]"
// stdout: "Exception in undelivered element handler for 4 / hook 4 / []"
// stdout: "reported: Exception in undelivered element handler for 6 / hook 6"
// stdout: "throws JobCancellationException: StandaloneCoroutine was cancelled"
// exit: 0

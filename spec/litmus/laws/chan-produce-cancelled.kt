// CHAN-8: cancelling a produced channel cancels its producer, and consumeEach cancels on every exit.
package laws.chan_produce_cancelled

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val numbers = produce { try { for (number in 1..9) send(number) } catch (e: CancellationException) { println(e.message) } }
    println(numbers.receive())
    numbers.cancel()
    attempt { numbers.receive() }
    val letters = produce { try { send("a"); awaitClose { println("closing") } } finally { println("producer ends") } }
    attempt { letters.consumeEach { error("consumer fails at $it") } }
    supervisorScope {
        val handler = CoroutineExceptionHandler { _, thrown -> println("reported ${thrown.message}") }
        println(produce<Int>(handler) { close(); error("after the close") }.toList())
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "1"
// stdout: "throws JobCancellationException: ProducerCoroutine was cancelled"
// stdout: "ProducerCoroutine was cancelled"
// stdout: "throws IllegalStateException: consumer fails at a"
// stdout: "closing"
// stdout: "producer ends"
// stdout: "reported after the close"
// stdout: "[]"
// exit: 0

// CONT-1: a continuation resumed inside its own block does not suspend, so a queued sibling does not get a turn.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun main() = runBlocking<Unit> {
    launch { println("sibling") }
    val a = suspendCoroutine<Int> { it.resume(1); println("block goes on after resume") }
    val b = suspendCancellableCoroutine<Int> { it.resume(2) }
    println("got ${a + b}")
    val c = suspendCancellableCoroutine<Int> { waiting -> launch { waiting.resume(3); println("resumer goes on") } }
    println("got $c")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "block goes on after resume"
// stdout: "got 3"
// stdout: "sibling"
// stdout: "resumer goes on"
// stdout: "got 3"
// exit: 0

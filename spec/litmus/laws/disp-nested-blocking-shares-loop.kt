// DISP-9: a nested runBlocking runs the outer loop's tasks and timers, ignores its caller's cancellation, and returns once its own coroutine is final.
import kotlinx.coroutines.*

fun load(): Int = runBlocking { println("inner"); launch { println("inner child") }; delay(200); 1 }

fun main() = runBlocking<Unit> {
    val loop = coroutineContext[CoroutineDispatcher]
    launch { println("outer child"); delay(100); println("outer timer"); delay(300); println("outer last") }
    println("loaded ${load()}")
    runBlocking { loop?.let { withContext(it) { this@runBlocking.launch { println("same loop") }; println("in place") } } }
    launch { cancel(); println(runCatching { runBlocking { yield(); error("own failure") } }) }.join()
    launch { repeat(3) { println("turn $it"); yield() } }
    runBlocking { yield() }
    println("between turns")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "outer child"
// stdout: "inner"
// stdout: "inner child"
// stdout: "outer timer"
// stdout: "loaded 1"
// stdout: "in place"
// stdout: "same loop"
// stdout: "Failure(java.lang.IllegalStateException: own failure)"
// stdout: "turn 0"
// stdout: "turn 1"
// stdout: "between turns"
// stdout: "turn 2"
// stdout: "outer last"
// exit: 0

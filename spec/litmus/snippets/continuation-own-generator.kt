// A generator built on createCoroutine runs only as far as it is asked, and an abandoned one skips its finally.
import kotlin.coroutines.*

class Generator<T>(body: suspend Generator<T>.() -> Unit) {
    private var item: T? = null
    private var step: Continuation<Unit>? = body.createCoroutine(this, Continuation(EmptyCoroutineContext) { it.getOrThrow() })

    suspend fun give(value: T) = suspendCoroutine<Unit> { item = value; step = it }

    fun next(): T? {
        val current = step ?: return null
        step = null
        item = null
        current.resume(Unit)
        return item
    }
}

fun main() {
    fun letters(tag: String) = Generator<String> {
        try { give("p"); println("$tag between"); give("q") } finally { println("$tag cleaned") }
    }
    val whole = letters("whole")
    repeat(4) { println(whole.next()) }
    println(letters("partial").next())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "p"
// stdout: "whole between"
// stdout: "q"
// stdout: "whole cleaned"
// stdout: "null"
// stdout: "null"
// stdout: "p"
// exit: 0

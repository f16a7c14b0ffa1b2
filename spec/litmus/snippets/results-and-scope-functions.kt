// Result, the scope functions and the preconditions.
import kotlinx.coroutines.*
import java.io.IOException
import java.util.concurrent.atomic.*

fun parse(n: Int) = runCatching { require(n > 0); check(n < 10); n }

fun main() {
    println(listOf(0, 5, 10).map { parse(it) })
    println("${parse(5).map { it + 1 }} ${parse(0).recover { -1 }} ${parse(0).fold({ "ok" }, { it.message })} ${parse(5).isSuccess}")
    parse(5).onSuccess { println("got $it") }.onFailure { println("unreachable") }
    println("${Result.success(1)} ${Result.failure<Int>(Error("e"))} ${5.runCatching { this / 0 }}")
    println("${5.takeIf { it > 9 }} ${5.takeUnless { it > 9 }} ${run { 1 }} ${5.coerceAtLeast(7)}")
    println(runCatching { requireNotNull(null as String?) { "name" } })
    println(runCatching { TODO() })
    val unit = run { if (parse(5).isSuccess) 5.toString() }
    val exhaustive = run { when (parse(5).isSuccess) { true -> 1; false -> 0 } }
    println("$unit $exhaustive")
    val things: List<Any?> = listOf(1, 2L, "three", null, IOException("five"), listOf(6))
    for (thing in things) print(when (thing) {
        is Int -> thing + 1
        is Long -> thing - 1
        is String -> thing.length
        is Throwable -> thing.message
        is List<*> -> thing.size
        else -> "-"
    })
    println()
    val last = AtomicReference<Throwable?>(null)
    println("${last.compareAndSet(null, Error("a"))} ${last.compareAndSet(null, Error("b"))} ${last.get()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[Failure(java.lang.IllegalArgumentException: Failed requirement.), Success(5), Failure(java.lang.IllegalStateException: Check failed.)]"
// stdout: "Success(6) Success(-1) Failed requirement. true"
// stdout: "got 5"
// stdout: "Success(1) Failure(java.lang.Error: e) Failure(java.lang.ArithmeticException: / by zero)"
// stdout: "null 5 1 7"
// stdout: "Failure(java.lang.IllegalArgumentException: name)"
// stdout: "Failure(kotlin.NotImplementedError: An operation is not implemented.)"
// stdout: "kotlin.Unit 1"
// stdout: "215-five1"
// stdout: "true false java.lang.Error: a"
// exit: 0

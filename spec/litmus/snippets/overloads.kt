// The static types of the operands choose the overload, after any smart cast.
import java.io.*
import java.util.concurrent.atomic.*
import kotlin.coroutines.CoroutineContext
import kotlinx.coroutines.*

@JvmName("orNull") fun which(value: Any?) = "Any?"
fun which(value: Any) = "Any"
fun which(value: Int) = "Int"
fun which(value: Long) = "Long"
fun which(value: String) = "String"
fun which(value: Job) = "Job"
fun which(value: Deferred<*>) = "Deferred"
fun which(value: Throwable) = "Throwable"
fun which(value: IOException) = "IOException"
fun which(value: List<*>) = "List"
fun Any?.own() = "Any?"
fun String.own() = "String"
fun Throwable.own() = "Throwable"
fun CancellationException.own() = "CancellationException"
fun wide(value: Long) = "Long"
fun wide(value: Any) = "Any"
fun <T> generic(value: T) = which(value)
fun <T : Job> bounded(value: T) = which(value)
fun <T : Job> keep(value: T) = value
fun <T> same(value: T) = value
fun hide(value: Any?): Any? = value
val yes = "a".length == 1
val text: Any = "a"

// A smart cast that is not followed stays possible to the end of its function, so there are several.
suspend fun part1() = coroutineScope<Unit> {
    run {
        println(which(1) + which(1L) + which("a") + which(null) + which(true) + which(listOf(1)) + which(1..2) + which(arrayOf(1)))
    }
    run { val a: Any = 1; val b: Int? = 1; println(which(a) + which(b) + which(b!!)) }
    run {
        val a: Job = async { }
        println(which(a) + which(async { }) + which(Job()) + which(CompletableDeferred(1)))
    }
    run { val e: Exception = IOException(); println(which(e) + which(IOException())) }
    run { try { throw IOException() } catch (e: Exception) { println(which(e)) } }
    run { println(generic(1) + bounded(async { })) }
    run { println(which(same(1)) + which(same("a")) + which(same(null))) }
    run { println(wide(1)); val n = 1; println(wide(n)); println(wide(1 + 1)); println(wide(n + 1)) }
    run { println(wide(same(1))) }
    run { println(wide(if (yes) 1 else 2)) }
    run { println(wide(run { 1 })) }
    run {
        println(which(if (yes) 1 else "a") + which(if (yes) 1 else null) + which(if (yes) IOException() else EOFException()))
    }
    run { println(which(if (yes) launch { } else async { })) }
    run { val a = hide("a"); if (a is String) println(which(a) + a.own()) }
    run { val a = hide("a"); if (a != null) println(which(a)) }
    run { val a = hide("a"); if (a !is String) println("no") else println(which(a)) }
    run {
        val a = hide("a")
        println(a is String && which(a) == "String")
        println(a !is String || which(a) == "String")
    }
    run { val a = hide("a"); when (a) { is String -> println(which(a)); else -> println("no") } }
    run { when (val a = hide("a")) { is String -> println(which(a)); else -> println("no") } }
    run { val a = hide("a"); when { a is String -> println(which(a)) } }
    run { val a = hide("a"); if (a !is String) throw Error(); println(which(a)) }
    run { val a = hide("a"); val b = a; if (b is String) println(which(a)) }
    run { val a = hide("a"); while (a is String) { println(which(a)); break } }
    run { var a: Any = "a"; println(which(a)) }
    run { val a: Any = "a"; println(which(a)) }
    run { val a: String? = "a"; println(which(a) + a.own()) }
    run { var a: String? = "a"; println(which(a) + a.own()) }
    run { val e: Throwable = CancellationException(); if (e is CancellationException) println(e.own()); println(1) }
    run {
        val e: Throwable = CancellationException()
        with(e) { if (this is CancellationException) println(own()) }
    }
    run { val a = hide("a"); if (a is String) { val b = a; println(which(b)); println(which(listOf(a)[0])) } }
    run { var a: Long? = null; a = 2L; val b = if (yes) 1 else a; println(b is Long) }
    run { val a = hide(listOf(1)); if (a is List<*>) println(listOf(0) + a) }
    run { val a: List<Int>? = listOf(1).takeIf { yes }; println(listOf(0) + a) }
    run { val a: List<Int>? = listOf(1).takeIf { yes }; if (a != null) println(listOf(0) + a) }
    run { println(listOf(listOf(1)) + listOf(2)); println(listOf(listOf(1)) + listOf(listOf(2))) }
    run { val a = mutableListOf(listOf(1)); a += listOf(2); a += listOf(listOf(3)); println(a) }
    run { val a = mutableListOf<List<Int>>(); a += emptyList<Int>(); println(a) }
    run { val a = mutableListOf<IntRange>(); a += 1..2; println(a) }
    run { val a = mutableListOf(listOf(1), listOf(2)); a -= listOf(1); println(a) }
    run { val a = mutableListOf(1, 2, 1); a -= 1; println(a); a += 1; a += 1; a -= listOf(1); println(a) }
    run {
        fun <T> add(to: List<T>, item: T) = to + item
        println(add(listOf(listOf(1)), listOf(2)))
    }
    run {
        fun <T> add(to: MutableList<T>, item: T) { to += item }
        val a = mutableListOf<Any>()
        add(a, listOf(2))
        println(a)
    }
    run {
        println(listOf(1) + arrayOf(2))
        println(listOf(1) + (2..3))
        println(listOf(1) + (2 to 3))
        println(listOf(1) + null)
    }
    run { println((arrayOf(1) + 2) is List<*>) }
    run { println(hide(arrayOf(1) + 2) is List<*>) }
    run { println(hide(arrayOf(1).onEach { }) is List<*>) }
    run {
        fun f(a: Int) = "outer"
        run { fun f(a: Any) = "inner"
            println(f(1)) }
    }
    run {
        fun f(a: Any) = "Any"
        fun f(a: Int) = "Int"
        println(f(1) + f("a"))
    }
    run {
        fun f(a: Int) = "Int"
        fun f(a: Any) = "Any"
        println(f(1) + f("a"))
    }
    run {
        fun which(value: Any?) = "local"
        println(which(1))
    }
    run {
        val f = { "value" }
        fun f() = "function"
        println(f())
    }
    run {
        fun f() = "function"
        val f = { "value" }
        println(f())
    }
    run {
        fun f() = "function"
        run { val f = { "value" }; println(f()) }
    }
    run {
        fun f(a: Int) = "one"
        fun f(a: Int, b: Int = 0) = "default"
        fun f(vararg a: Int) = "many"
        println(f(1) + f(1, 2) + f(1, 2, 3) + f())
    }
    run {
        fun <T> f(a: T) = "generic"
        fun f(a: Any?) = "plain"
        println(f(1))
    }
    run {
        fun f(a: Any?) = "plain"
        fun <T> f(a: T) = "generic"
        println(f(1))
    }
    run {
        fun <T> f(a: List<T>) = "list"
        fun f(a: Any) = "any"
        println(f(listOf(1)))
    }
    run {
        fun f(a: Collection<Int>) = "ints"
        fun f(a: Any) = "any"
        println(f(listOf("a")) + f(listOf(1)) + f(listOf(1, null)) + f(emptyList<Nothing>()))
    }
    run {
        fun f(a: MutableList<Int>) = "mutable"
        fun f(a: Collection<Int>) = "read"
        println(f(mutableListOf(1)) + f(listOf(1)) + f(mutableListOf(1).onEach { }))
    }
    run {
        fun f(a: Number) = "Number"
        fun f(a: Long) = "Long"
        println(f(1))
    }
    run {
        fun f(a: Long) = "Long"
        fun f(a: Int?) = "Int?"
        println(f(1))
    }
    run {
        fun f(a: Long) = "Long"
        fun f(a: Any) = "Any"
        println(f(1))
    }
    run {
        fun f(a: CharSequence) = "chars"
        fun f(a: Any) = "any"
        println(f("a") + f(1))
    }
    run {
        fun f(a: CoroutineScope) = "scope"
        fun f(a: Any) = "any"
        val j: Job = launch { }
        println(f(j) + f(this))
    }
    run {
        fun f(a: () -> Int) = "lambda"
        fun f(a: Any) = "any"
        println(f { 1 })
        val g = { "a" }
        println(f(g))
    }
    run {
        fun f(a: (Int) -> Int) = "ints"
        fun f(a: Any) = "any"
        val g = { s: String -> 1 }
        println(f(g))
    }
    run {
        fun f(a: (Int) -> Unit) = "one"
        fun f(a: Any) = "any"
        println(f { s: String -> })
    }
    run {
        fun Int.plus(other: Int) = 0
        println(1.plus(2))
    }
    run {
        fun Job.cancel() = println("mine")
        val j = Job()
        j.cancel()
        println(j.isCancelled)
    }
    run {
        fun String.isEmpty() = true
        println("a".isEmpty())
    }
    run {
        fun cancel() = println("mine")
        launch { cancel() }.join()
    }
    run { val isActive = "mine"; launch { println(isActive) }.join() }
    run { with("abc") { with(listOf(1)) { println(length + size) } } }
    run { with("abc") { with(1) { println(own() + toString()) } } }
    run { val j: Job? = null; with(j) { println(isActive) } }
    run {
        println(CompletableDeferred<String?>(null).isCompleted)
        println(CompletableDeferred<String?>(value = null).isCompleted)
    }
    run { val j = Job(); println(CompletableDeferred<Job>(j).isCompleted); j.cancel() }
    run { val s: String? = null; println(CompletableDeferred(s).isCompleted) }
    run { val j = hide(Job()); println(CompletableDeferred(j).isCompleted) }
    run {
        val s: String? = null
        val e: Throwable? = null
        println(Exception(s))
        println(Exception(e))
        println(Exception(Error("a")))
    }
    run {
        val s: String? = null
        println(AssertionError(s))
        println(AssertionError())
        println(AssertionError(Error("a")).cause)
    }
    run { val e: Throwable? = null; println(AssertionError(e)) }
    run { println(AssertionError(1)) }
    run { println(NotImplementedError().message); println(NotImplementedError("a").message) }
    run {
        fun f(n: Int): Any = if (n == 0) "a" else which(f(n - 1))
        println(f(1))
    }
    run { println(which(runCatching { 1 }.getOrElse { "a" }) + which(runCatching { 1 }.exceptionOrNull())) }
    run { println(which(coroutineContext[Job]) + which(coroutineContext.job) + which(coroutineContext)) }
    run { println(which(withTimeoutOrNull(1000) { 1 }) + which(withTimeout(1000) { 1 })) }
    run { println(which(AtomicReference("a").get()) + which(AtomicInteger().get())) }
    run {
        fun f(a: Number) = "Number"
        fun f(a: Any) = "any"
        println(f(AtomicInteger()))
    }
    run {
        fun f(a: Iterable<Int>) = "ints"
        fun f(a: Any) = "any"
        println(f(arrayOf(1)))
    }
    run {
        fun <T : Any> f(a: T) = which(a)
        println(f(1))
    }
    run {
        fun <T> f(a: T?) = which(a ?: "b")
        println(f(1))
    }
    run {
        fun <T> f(a: T) = if (a is String) which(a) else ""
        println(f("a"))
    }
    run {
        fun Job.cancel(cause: CancellationException? = null) = println("mine")
        val j = Job()
        j.cancel()
        j.cancel("a")
        println(j.isCancelled)
    }
    run {
        fun println(a: Int) = print("mine\n")
        println(1)
        println("a")
    }
    run {
        fun delay(a: Int) = println("mine")
        delay(1)
        delay(1L)
    }
    run {
        fun f(a: Long, b: Int) = "LI"
        fun f(a: Int, b: Long) = "IL"
        val n = 1
        println(f(n, 1) + f(1, n))
    }
    run {
        fun f(a: Int?) = "Int?"
        fun f(a: Any) = "Any"
        val n: Int? = same(1)
        println(f(n))
    }
    run {
        fun f(a: Any, b: Int = 0) = "default"
        fun f(vararg a: Int) = "many"
        println(f(1))
    }
    run {
        fun <T> f(a: T, b: T) = "generic"
        fun f(a: Any, b: Any) = "plain"
        println(f(1, 2))
    }
    run {
        fun <T : Job> f(a: T) = "job"
        fun f(a: Any) = "any"
        println(f(Job()) + f(1))
    }
    run {
        fun <T> f(a: List<T>) = "list"
        fun <T> f(a: T) = "one"
        println(f(listOf(1)) + f(1) + f(arrayOf(1)) + f(1..2))
    }
    run {
        fun f(a: () -> Int) = "plain"
        fun f(a: suspend () -> Int) = "suspend"
        val g = { 1 }
        println(f(g))
    }
    run {
        fun f(a: Any) = "any"
        fun f(a: CoroutineContext) = "context"
        println(f(this) + f(Job()) + f(Dispatchers.IO) + f(CoroutineName))
    }
    run {
        fun f(a: Any) = "any"
        fun f(a: Iterable<Job>) = "jobs"
        println(f(coroutineContext.job.children))
    }
    run {
        fun f(a: Any) = "any"
        fun f(a: CompletableJob) = "completable"
        println(f(SupervisorJob()) + f(launch { }) + f(listOf(Job(), Job())[0]))
    }
    run {
        fun f(a: Any) = "any"
        fun f(a: IntRange) = "range"
        println(f(1..2) + f(1..2 step 1) + f(listOf(1).indices) + f(1L..2))
    }
    run {
        fun f(a: Any) = "any"
        fun f(a: Number) = "number"
        val n = 1
        println(f(if (yes) n else 1L))
    }
    run { val e: Throwable = IOException(); println(which(e as Exception) + which(e as? IOException)) }
    run { val a: Any? = hide(1); println(when (a) { null -> "null"; else -> which(a) }) }
    run { val a: Any? = hide(1); for (i in 1..1) { if (a !is Int) continue; println(which(a)) } }
    run {
        println(listOf<Any?>(1).filterNotNull().map { which(it) })
        println(listOf<Int?>(1).mapNotNull { it }.map { which(it) })
    }
    run { val (a, b) = hide("a") to 1; if (a is String) println(which(a) + which(b)) }
    run { var a: Any = 1; repeat(2) { println(which(a)); a = "a" } }
    run {
        fun <T : Throwable> T.kindOf() = own()
        println(CancellationException().kindOf())
    }
    run { val own = "value"; println(own + own.own()) }
    run { with(listOf(1, 2)) { val size = 5; println(size); println(this.size) } }
    println("end")
}

suspend fun part2() = coroutineScope<Unit> {
    run { val a = hide(listOf(1)); println(listOf(0) + a) }
    run {
        fun Any?.toString() = "mine"
        val a: Int? = same(1)
        println(a.toString())
        println(1.toString())
    }
    run {
        println(which(emptyList<Int>().firstOrNull()) + which(listOf(1).first()) + which(listOf(1).sumOf { it }) + which(runCatching { 1 }.getOrNull()))
    }
    run {
        fun f(a: Any) = "any"
        fun f(a: Exception) = "exception"
        println(f(runCatching { error("") }.exceptionOrNull()!!))
    }
    run { val a: Any = 1; println(which(a as Number)); println(which(a)) }
    run {
        fun <T> T.kindOf() = which(this)
        println(1.kindOf())
    }
    println("end")
}

fun main() = runBlocking {
    part1()
    part2()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "IntLongStringAny?AnyListAnyAny"
// stdout: "AnyAny?Int"
// stdout: "JobDeferredJobDeferred"
// stdout: "ThrowableIOException"
// stdout: "Throwable"
// stdout: "Any?Job"
// stdout: "IntStringAny?"
// stdout: "Long"
// stdout: "Any"
// stdout: "Long"
// stdout: "Any"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "AnyAny?IOException"
// stdout: "Job"
// stdout: "StringString"
// stdout: "Any"
// stdout: "String"
// stdout: "true"
// stdout: "true"
// stdout: "String"
// stdout: "String"
// stdout: "String"
// stdout: "String"
// stdout: "String"
// stdout: "String"
// stdout: "Any"
// stdout: "Any"
// stdout: "Any?Any?"
// stdout: "Any?Any?"
// stdout: "CancellationException"
// stdout: "1"
// stdout: "CancellationException"
// stdout: "String"
// stdout: "String"
// stdout: "true"
// stdout: "[0, 1]"
// stdout: "[0, [1]]"
// stdout: "[0, 1]"
// stdout: "[[1], 2]"
// stdout: "[[1], [2]]"
// stdout: "[[1], [2], [3]]"
// stdout: "[[]]"
// stdout: "[1..2]"
// stdout: "[[2]]"
// stdout: "[2, 1]"
// stdout: "[2]"
// stdout: "[[1], [2]]"
// stdout: "[[2]]"
// stdout: "[1, 2]"
// stdout: "[1, 2, 3]"
// stdout: "[1, (2, 3)]"
// stdout: "[1, null]"
// stdout: "false"
// stdout: "false"
// stdout: "false"
// stdout: "inner"
// stdout: "IntAny"
// stdout: "IntAny"
// stdout: "local"
// stdout: "function"
// stdout: "function"
// stdout: "value"
// stdout: "onedefaultmanymany"
// stdout: "plain"
// stdout: "plain"
// stdout: "list"
// stdout: "anyintsanyints"
// stdout: "mutablereadmutable"
// stdout: "Long"
// stdout: "Int?"
// stdout: "Long"
// stdout: "charsany"
// stdout: "anyscope"
// stdout: "lambda"
// stdout: "any"
// stdout: "any"
// stdout: "any"
// stdout: "3"
// stdout: "true"
// stdout: "true"
// stdout: "mine"
// stdout: "mine"
// stdout: "4"
// stdout: "Any?1"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "java.lang.Exception"
// stdout: "java.lang.Exception"
// stdout: "java.lang.Exception: java.lang.Error: a"
// stdout: "java.lang.AssertionError: null"
// stdout: "java.lang.AssertionError"
// stdout: "java.lang.Error: a"
// stdout: "java.lang.AssertionError: null"
// stdout: "java.lang.AssertionError: 1"
// stdout: "An operation is not implemented."
// stdout: "a"
// stdout: "Any"
// stdout: "AnyAny?"
// stdout: "Any?JobAny"
// stdout: "Any?Int"
// stdout: "StringInt"
// stdout: "Number"
// stdout: "any"
// stdout: "Any"
// stdout: "Any"
// stdout: "String"
// stdout: "true"
// stdout: "mine"
// stdout: "a"
// stdout: "mine"
// stdout: "ILLI"
// stdout: "Int?"
// stdout: "many"
// stdout: "plain"
// stdout: "jobany"
// stdout: "listoneoneone"
// stdout: "plain"
// stdout: "anycontextcontextany"
// stdout: "any"
// stdout: "completableanycompletable"
// stdout: "rangeanyrangeany"
// stdout: "number"
// stdout: "ThrowableAny?"
// stdout: "Any"
// stdout: "Int"
// stdout: "[Any]"
// stdout: "[Int]"
// stdout: "StringInt"
// stdout: "Any"
// stdout: "Any"
// stdout: "Throwable"
// stdout: "valueString"
// stdout: "5"
// stdout: "2"
// stdout: "end"
// stdout: "[0, [1]]"
// stdout: "mine"
// stdout: "1"
// stdout: "Any?IntIntAny?"
// stdout: "any"
// stdout: "Any"
// stdout: "Any"
// stdout: "Any?"
// stdout: "end"
// exit: 0

// What a generic call gives depends on its type arguments, written or inferred from its place.
import java.io.*
import kotlin.system.measureTimeMillis
import kotlinx.coroutines.*

open class Base(message: String, val code: Int = 1) : Exception(message)
class Sub(code: Int) : Base("sub $code", code * 2)
class Over(override val message: String?) : Exception("hidden")
class Wrapped(cause: Throwable) : RuntimeException(cause)
class Failed(message: String?) : AssertionError(message)
typealias Millis = Long
typealias Task = suspend () -> Unit
typealias MaybeUnit = Unit?
var counter = 0
val next get() = ++counter
val timeout: Millis = 2147483647
var current: Job? = null
val Int.twice get() = this * 2
val String?.shown get() = this ?: "none"
fun kind(v: Any?) = when (v) { is Int -> "Int"; is Long -> "Long"; else -> "$v" }
suspend fun <T> retry(times: Int, block: suspend () -> T): T { repeat(times - 1) { try { return block() } catch (e: IOException) { } }; return block() }
suspend fun <T> orNull(block: suspend () -> T) = try { block() } catch (e: IOException) { null }
inline fun <T> timed(block: () -> T): T { val r = block(); println("got $r"); return r }
fun <T, R> T.pipe(f: (T) -> R) = f(this)
fun <T> wrap(v: T) = listOf(v)
fun even(n: Int): Boolean = n == 0 || odd(n - 1)
fun odd(n: Int) = n != 0 && even(n - 1)
suspend fun work() = coroutineScope { launch { }; "done" }
suspend fun quiet() { coroutineScope { timed { 5 } } }
suspend fun quiet2(): Unit = coroutineScope { timed { 5 } }
fun CoroutineScope.start() = launch { timed { 5 } }
val yes = "a".length == 1

fun main() = runBlocking<Unit> {
    run {
        println(Sub(2).code)
        println(Sub(2).message)
        println(Over(null).message)
        println(Wrapped(Error("x")).message)
        println(Failed(null).message)
    }
    run { println(Over("a").localizedMessage); println(Exception(Over("a")).message?.endsWith(": a")) }
    run { println(timeout + 1); val m: Millis = 1; println(kind(m)) }
    run { val t: Task = { timed { 5 } }; println(t()) }
    run { val f: () -> MaybeUnit = { null }; println(f()) }
    run { counter = 0; println("$next $next"); println(next + next) }
    run { val s: String? = null; println(s.shown); println(s?.shown); println(3.twice) }
    run { println(retry(2) { 5 }); launch { retry(2) { timed { 5 } } }.join() }
    run {
        println(orNull { throw IOException() })
        println(orNull { println(1) })
        orNull { throw IOException() } ?: println("failed")
    }
    run { launch { orNull { throw IOException() } ?: println("failed") }.join() }
    run { launch { orNull { timed { 5 } } }.join() }
    run { quiet(); quiet2(); start().join(); println(work()) }
    run {
        println(even(4))
        println(1.pipe { it + 1L }.pipe { kind(it) })
        println(wrap(1) + wrap(2))
        println(wrap(wrap(1)) + wrap(2))
    }
    run {
        current = launch { }
        current?.cancel()
        println(current?.isCancelled)
        current = null
        println(current?.isActive ?: "none")
    }
    run { var j: Job? = null; j = launch { }; j.cancel(); println(j.isCancelled) }
    run {
        var j: Job? = null
        repeat(2) { j?.cancel(); j = launch { delay(1) } }
        j!!.join()
        j?.cancel("a")
        println(j?.isCancelled)
    }
    run {
        val j = coroutineContext[Job]
        if (j != null) j.ensureActive()
        j!!.cancelChildren()
        println(j.isActive)
    }
    run {
        var e: Throwable? = null
        try { error("a") } catch (t: Throwable) { e = t }
        println(Exception(e).message)
        println(CancellationException("a", e).cause)
    }
    run {
        var m: String? = null
        m = "a"
        println(Exception(m).message)
        println(m.isNullOrEmpty())
        println(m.orEmpty())
        println(m + 1)
    }
    run {
        val e = runCatching { error("a") }.exceptionOrNull()
        if (e is CancellationException) cancel(e)
        println(e?.message)
        println(Exception(e))
    }
    run { var total: Long? = null; total = 1; total += 2147483647; println(total) }
    run { var r: Any? = null; r = listOf(1); println(r); println(listOf(0) + 1) }
    run {
        val all = mutableListOf<Throwable?>()
        launch { }.also { it.invokeOnCompletion { e -> all += e } }.join()
        println(all)
    }
    run {
        val jobs = mutableListOf<Job>()
        var j: Job? = null
        j = launch { }
        jobs += j
        jobs.joinAll()
        println(jobs.size)
    }
    run {
        val jobs = listOf(launch { }) + async { }
        jobs.joinAll()
        println(jobs.size)
        println((jobs + jobs).size)
    }
    run {
        val d = CompletableDeferred<Int?>()
        d.complete(null)
        println(d.await())
        println(CompletableDeferred(Unit).await())
    }
    run {
        val results = listOf(1, 2).map { async { runCatching { check(it == 1) } } }.awaitAll()
        println(results.map { it.getOrNull() })
    }
    run { val r = runCatching { delay(1) }.getOrElse { println("failed") }; println(r) }
    run { val r = runCatching<Unit> { 5 }; println(r); println(r.map { 6 }); println(r.onFailure { 7 }) }
    run { val r = withTimeoutOrNull(1000) { repeat(2) { yield() } }; println(r); println(r != null) }
    run { val r = withTimeoutOrNull(1000) { while (!isActive) yield() }; println(r) }
    run { val r = withTimeoutOrNull(1000) { for (i in 1..2) if (i == 2) return@withTimeoutOrNull i }; println(r) }
    run {
        val r = withTimeoutOrNull(1000) { for (i in 1..2) if (i == 3) return@withTimeoutOrNull i; null }
        println(r)
    }
    run { val r = async { if (yes) return@async; println(1) }; println(r.await()) }
    run { val r = async { try { 1 } catch (e: Exception) { println(e) } }; println(r.await()) }
    run { val r = async { when { yes -> 1; else -> println(2) } }; println(r.await()) }
    run { val r = async { if (yes) 1 else { } }; println(r.await()) }
    run { val r = async { yes.takeIf { it }?.let { 1 } }; println(r.await()) }
    run { val r = async { when (yes) { true -> 1; else -> { var a = 1; a = 2 } } }; println(r.await()) }
    run { val r = async { val s: String? = "a"; when (s) { null -> 0; is String -> 1 } }; println(r.await()) }
    run { val r = async { val s: Any = "a"; when (s) { is Int -> 0; is String -> 1 } }; println(r.await()) }
    run { val r = async { when (CoroutineStart.LAZY) { CoroutineStart.LAZY -> 1; else -> 2 } }; println(r.await()) }
    run {
        println(runCatching { withTimeout(1000) { error("a") } }.recover { 1 })
        println(measureTimeMillis { 5 } < 1000)
    }
    run { println(listOf(1, 2).forEach { if (it == 1) return@forEach; timed { 5 } }) }
    run { println(1.apply { timed { 5 } }); println(1.also { timed { 6 } }); println(with(1) { timed { 7 } }) }
    run {
        if (yes) timed { 5 }
        when { yes -> timed { 6 } }
        try { timed { 7 } } finally { timed { 8 } }
        while (true) { timed { 9 }; break }
    }
    run { launch { if (yes) timed { 5 } else timed { "a" } }.join() }
    run { launch { try { timed { 5 } } catch (e: Exception) { timed { 6 } } }.join() }
    run {
        launch { return@launch timed { Unit } }.join()
        launch { timed { 5 }.toString() }.join()
        launch { (timed { 5 }) }.join()
    }
    run { launch { timed { if (yes) 5 else null } }.join(); launch { timed { timed { 5 } } }.join() }
    run { launch { timed<Int> { 5 } }.join(); launch { 1.pipe { timed { 5 } } }.join() }
    run { launch { timed { 5 }!! }.join() }
    run {
        launch { withContext(NonCancellable) { timed { 5 } } }.join()
        launch { withTimeoutOrNull(1000) { timed { 5 } } }.join()
    }
    run {
        launch { runCatching { timed { 5 } }.getOrElse { timed { 6 } } }.join()
        launch { runCatching { error("") }.getOrElse { timed { 6 } } }.join()
    }
    run { launch { runCatching { 1 }.fold({ timed { 5 } }, { timed { 6 } }) }.join() }
    run { launch { runCatching { error(""); 1 }.getOrElse { timed { 6 } } }.join() }
    run { launch { listOf(1, 2).fold(0) { a, b -> timed { a + b } } }.join() }
    run {
        fun <T> two(a: () -> T, b: () -> T): T { println(a()); return b() }
        launch { two({ 1 }, { 2 }) }.join()
    }
    run {
        fun <T> or(a: T, b: () -> T): T { println(b()); return a }
        launch { or(1) { 2 } }.join()
        launch { or(Unit) { 2 } }.join()
    }
    run {
        fun <T : Any> nn(b: () -> T): T = b().also { println(it) }
        launch { nn { 2 } }.join()
    }
    run {
        fun <T : Number> nn(b: () -> T): T = b().also { println(it) }
        launch { nn { 2 } }.join()
    }
    run {
        fun <T> thenLog(b: () -> T, log: (T) -> Unit): T = b().also { log(it) }
        launch { thenLog({ 2 }) { println(it) } }.join()
    }
    run {
        val f: () -> Int = { 5 }
        fun <T> go(b: () -> T): T = b().also { println(it) }
        launch { go(f) }.join()
    }
    run {
        val d = async { 5 }
        launch { d.await().also { println(it) } }.join()
        launch { d.await().let { timed { it } } }.join()
    }
    run { val s: String? = "a"; launch { s?.let { timed { 5 } } ?: timed { 6 } }.join() }
    run { val s: String? = null; launch { s?.let { timed { 5 } } ?: timed { 6 } }.join() }
    run {
        println(run<Unit> { 5 })
        println(kind(run<Long> { 5 }))
        println(kind(runCatching<Long> { 5 }.getOrNull()))
    }
    run {
        with("a") { println(run<Any> { this }); println("b".run<String, Unit> { 5 }); println(with<Int, Unit>(1) { 5 }) }
    }
    run {
        println(listOf(1).map<Int, Unit> { 5 })
        println(kind(listOf(1).fold<Int, Long>(0) { a, _ -> a }))
        println(kind(1.let<Int, Long> { 5 }))
    }
    run {
        println(runCatching { 1 }.map<Unit, Int> { 5 })
        println(runCatching { 1 }.fold<Unit, Int>({ 5 }, { 6 }))
    }
    run {
        println(runCatching<Int> { error("") }.getOrElse<Any, Int> { 5 })
        println(kind(runCatching<Int> { error("") }.getOrDefault<Any, Int>(5)))
    }
    run {
        println(withContext<Unit>(NonCancellable) { 5 })
        println(withTimeoutOrNull<Unit>(1000) { 5 })
        println(supervisorScope<Unit> { 5 })
    }
    run {
        println(kind(Result.success<Long>(1).getOrNull()))
        println(kind(List<Long>(1) { 1 }[0]))
        println(kind(1.to<Int, Long>(2).second))
    }
    run {
        println(listOf(1).mapIndexed<Int, Unit> { _, _ -> 5 })
        println(listOf(1).mapNotNull<Int, Unit> { Unit })
        println(MutableList<Unit>(1) { 5 })
    }
    run {
        fun f() = "plain"
        fun <T> f() = "generic"
        println(f<Int>() + f())
    }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "4"
// stdout: "sub 2"
// stdout: "null"
// stdout: "java.lang.Error: x"
// stdout: "null"
// stdout: "a"
// stdout: "true"
// stdout: "2147483648"
// stdout: "Long"
// stdout: "got kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "1 2"
// stdout: "7"
// stdout: "none"
// stdout: "null"
// stdout: "6"
// stdout: "5"
// stdout: "got kotlin.Unit"
// stdout: "null"
// stdout: "1"
// stdout: "kotlin.Unit"
// stdout: "failed"
// stdout: "failed"
// stdout: "got 5"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "got kotlin.Unit"
// stdout: "done"
// stdout: "true"
// stdout: "Long"
// stdout: "[1, 2]"
// stdout: "[[1], 2]"
// stdout: "true"
// stdout: "none"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "java.lang.IllegalStateException: a"
// stdout: "java.lang.IllegalStateException: a"
// stdout: "a"
// stdout: "false"
// stdout: "a"
// stdout: "a1"
// stdout: "a"
// stdout: "java.lang.Exception: java.lang.IllegalStateException: a"
// stdout: "2147483648"
// stdout: "[1]"
// stdout: "[0, 1]"
// stdout: "[null]"
// stdout: "1"
// stdout: "2"
// stdout: "4"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "[kotlin.Unit, null]"
// stdout: "kotlin.Unit"
// stdout: "Success(kotlin.Unit)"
// stdout: "Success(6)"
// stdout: "Success(kotlin.Unit)"
// stdout: "kotlin.Unit"
// stdout: "true"
// stdout: "kotlin.Unit"
// stdout: "2"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "1"
// stdout: "1"
// stdout: "1"
// stdout: "1"
// stdout: "1"
// stdout: "1"
// stdout: "kotlin.Unit"
// stdout: "1"
// stdout: "Success(1)"
// stdout: "true"
// stdout: "got kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "got kotlin.Unit"
// stdout: "1"
// stdout: "got kotlin.Unit"
// stdout: "1"
// stdout: "got 7"
// stdout: "7"
// stdout: "got 5"
// stdout: "got 6"
// stdout: "got 7"
// stdout: "got 8"
// stdout: "got 9"
// stdout: "got kotlin.Unit"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "got kotlin.Unit"
// stdout: "got kotlin.Unit"
// stdout: "got kotlin.Unit"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "got 5"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "got kotlin.Unit"
// stdout: "got 6"
// stdout: "got 1"
// stdout: "got 3"
// stdout: "kotlin.Unit"
// stdout: "2"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "2"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "5"
// stdout: "got kotlin.Unit"
// stdout: "got 5"
// stdout: "got kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "Long"
// stdout: "Long"
// stdout: "a"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "[kotlin.Unit]"
// stdout: "Long"
// stdout: "Long"
// stdout: "Success(kotlin.Unit)"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "Int"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "[kotlin.Unit]"
// stdout: "[kotlin.Unit]"
// stdout: "[kotlin.Unit]"
// stdout: "genericplain"
// stdout: "end"
// exit: 0

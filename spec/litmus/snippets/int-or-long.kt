// An integer literal is a `Long` where its place asks for one.
import java.util.concurrent.atomic.*
import kotlin.math.*
import kotlin.test.*
import kotlinx.coroutines.*

fun kind(value: Any?): String = when (value) {
    is Int -> "Int"
    is Long -> "Long"
    is List<*> -> value.map { kind(it) }.toString()
    is Pair<*, *> -> "${kind(value.first)} to ${kind(value.second)}"
    else -> "$value"
}
fun show(value: Any?) = println(kind(value))
fun long(value: Long) = show(value)
fun longs(values: List<Long>) = show(values)
fun <T> same(value: T) = value
fun <T> call(block: () -> T): T = block()
fun <T> either(first: T, second: T) = first
val yes = "a".length == 1
val top: Long = 1
const val LIMIT = 1000

fun main() = runBlocking<Unit> {
    run { show(top); show(LIMIT); show(2147483648); show(-2147483648); show(0xFFFFFFFF); show(0x7FFFFFFF) }
    run { val a: Long = 1; show(a); show(a * 2); show(2 * a); show(-a) }
    run { val a: Long? = 1; show(a) }
    run { val a: Any = 1; show(a) }
    run { val a: Number = 1; show(a) }
    run { val a: Long = -1; show(a) }
    run { val a: Long = 1 + 2; show(a) }
    run { val a: Long = 2147483647 + 1; println(a) }
    run { val a: Long = 1000 * 60 * 60 * 24 * 365; println(a) }
    run { long(1000000 * 1000000) }
    run { val a = 1000000 * 1000000L; println(a) }
    run { val a: Long = (1); show(a) }
    run { val a: Long = if (yes) 1 else 2; show(a) }
    run { val a: Long = when { yes -> 1; else -> 2 }; show(a) }
    run { val a: Long = try { 1 } finally { }; show(a) }
    run { val a: Long = run { 1 }; show(a) }
    run { val a: Long = same(1); show(a) }
    run { val a: Long = call { same(1) }; show(a) }
    run { val a: Long = 1.let { 2 }; show(a) }
    run { val a: Long? = null; show(a ?: 0) }
    run { val a: Long? = null; val b: Any = a ?: 0; show(b) }
    run { val a: Long? = null; val b = a ?: 0; show(b) }
    run { val a: Long? = null; println((a ?: 2147483647) + 1) }
    run { val a: Int? = 1; show(a ?: 0L) }
    run { show(if (yes) 1 else 2L) }
    run { val a = if (yes) 1 else 2L; show(a) }
    run { val a = if (yes) 1 else if (yes) 2L else "a"; show(a) }
    run { val a = if (yes) 1 else if (yes) 2L else null; show(a) }
    run { val n = 1; val a = if (yes) n else 2L; show(a) }
    run { val a = when (1) { 1 -> 1; 2 -> 2L; else -> 3 }; show(a) }
    run { val a = when (1) { 1 -> 1; 2 -> 2L; else -> "a" }; show(a) }
    run { val a = try { 1 } catch (e: Exception) { 2L }; show(a) }
    run { val a = try { error("") ; 1L } catch (e: Exception) { -1 }; show(a) }
    run { val a: Any = try { 1 } catch (e: Exception) { 2L }; show(a) }
    run { val a: Any = if (yes) 1 else 2L; show(a) }
    run { val a = if (yes) { println(0); 1 } else 2L; show(a) }
    run { val a = listOf(1, 2L); show(a) }
    run { show(listOf(1, 2L)) }
    run { val a = listOf(1, 2L, "a"); show(a) }
    run { val a = listOf(1, 2L, null); show(a) }
    run { val n = 1; val a = listOf(n, 2, 3L); show(a) }
    run { val a = listOf<Long>(1, 2); show(a) }
    run { val a: List<Long> = listOf(1, 2); show(a) }
    run { val a: List<Any> = listOf(1, 2L); show(a) }
    run { val a: List<Long?> = listOf(1, null); show(a) }
    run { val a: List<List<Long>> = listOf(listOf(1)); show(a) }
    run { val a: List<Long> = List(2) { 0 }; show(a) }
    run { val a: List<Long> = listOf(1).map { 2 }; show(a) }
    run { longs(listOf(1, 2)) }
    run { longs(if (yes) listOf(1) else emptyList()) }
    run { longs(same(listOf(1))) }
    run { long(same(1)); long(call { 1 }); long(if (yes) 1 else 2) }
    run { val a = listOf(1L) + 2; show(a) }
    run { val a = listOf(1) + 2L; show(a) }
    run { val a = mutableListOf(1L); a.add(2); a += 3; a[0] = 4; show(a) }
    run { val a = mutableListOf(1L); a.addAll(listOf(2)); a += listOf(3); show(a) }
    run { val a = mutableListOf(1L, 2L); a.remove(1); a -= 2; show(a) }
    run { var a = listOf(1L); a += 2; show(a); a = listOf(3); show(a) }
    run { println(1 in listOf(1L)); println(listOf(1L).contains(1)) }
    run { println(listOf(1L) == listOf(1)); println(listOf(1L) == listOf<Long>(1)) }
    run { val a: Pair<Long, Long> = Pair(1, 2); show(a) }
    run { val a: Pair<String, Long> = "a" to 2; show(a) }
    run { val a: Pair<Long, String> = 1L to "a"; show(a) }
    run { val a: List<Pair<String, Long>> = listOf("a" to 1); show(a) }
    run { val a = either(1, 2L); show(a) }
    run { show(either(1, 2L)) }
    run { val a = maxOf(3, 2L); show(a); show(minOf(1, 2L)); show(max(3, 2L)) }
    run { val a = 5L.coerceAtMost(3); show(a); show(5L.coerceAtLeast(7)) }
    run { show(abs(-1)); show(abs(-1L)); println(abs(Int.MIN_VALUE)) }
    run { var a = 1L; a = 2; show(a); a += 1; show(a); a++; show(a) }
    run { var a: Long? = null; a = 2; show(a) }
    run { var a: Any = 1L; a = 2; show(a) }
    run {
        fun f(): Long = 1
        show(f())
    }
    run {
        fun f(): Long { return 1 }
        show(f())
    }
    run {
        fun f(): Long? = if (yes) 1 else null
        show(f())
    }
    run {
        fun f(): Long = when { yes -> 1; else -> 2 }
        show(f())
    }
    run {
        fun f() = if (yes) 1 else 2L
        show(f())
    }
    run {
        fun f(a: Long = 1) = show(a)
        f()
        f(2)
        f(a = 3)
    }
    run {
        fun f(vararg a: Long) = show(a.toList())
        f(1, 2)
    }
    run { val f: () -> Long = { 1 }; show(f()) }
    run { val f: (Long) -> Unit = { show(it) }; f(1); f.invoke(2) }
    run { val f = { a: Long -> show(a) }; f(1) }
    run { val a = call { if (yes) return@call 1; 2L }; show(a) }
    run { val a = call { if (!yes) return@call 1L; 2 }; show(a) }
    run { val a = call { if (yes) return@call 1; if (yes) return@call 2L; "a" }; show(a) }
    run { val a = listOf(1, 2).map { if (it == 1) 1 else 2L }; show(a) }
    run { val a = runCatching { error(""); 1L }.getOrDefault(0); show(a) }
    run { val a = runCatching { error(""); 1L }.getOrElse { 0 }; show(a) }
    run { val a = runCatching { 1 }.getOrElse { 0L }; show(a) }
    run { val a = runCatching { 1 }.fold({ 1 }, { 2L }); show(a) }
    run { val a = runCatching { error(""); 1L }.recover { 0 }.getOrNull(); show(a) }
    run { val a: Result<Long> = Result.success(1); show(a.getOrNull()) }
    run { val a = withTimeoutOrNull(1) { delay(1000); 1L } ?: -1; show(a) }
    run { val a = withTimeoutOrNull(1000) { 1 } ?: -1L; show(a) }
    run { val a: Long = withTimeoutOrNull(1000) { 1 } ?: -1; show(a) }
    run { val a: Long = withContext(NonCancellable) { 1 }; show(a) }
    run { val a: Deferred<Long> = async { 1 }; show(a.await()) }
    run { val a = CompletableDeferred<Long>(); a.complete(1); show(a.await()) }
    run { val a = CompletableDeferred<Long>(1); show(a.await()) }
    run { val a: Deferred<Long> = CompletableDeferred(1); show(a.await()) }
    run {
        val a = AtomicLong()
        a.set(1)
        show(a.get())
        println(a.compareAndSet(1, 2))
        show(a.addAndGet(1))
        show(a.getAndSet(5))
        show(a.get())
    }
    run { val a = AtomicLong(2147483647); println(a.incrementAndGet()) }
    run { val a = AtomicInteger(2147483647); println(a.incrementAndGet()) }
    run { val a = AtomicReference<Long>(1); show(a.get()); a.set(2); show(a.get()) }
    run {
        show(listOf(1L).fold(0) { a, _ -> a + 1 })
        show(listOf(1).fold(0L) { a, b -> a + b })
        show(listOf(1).fold(0L) { _, _ -> 1 })
    }
    run { val a: Long = emptyList<Int>().fold(0) { a, b -> a + b }; show(a) }
    run { val a: Long = listOf(1).fold(2147483647) { a, b -> a + b }; println(a) }
    run { val a = emptyList<Long>().fold(0) { a: Long, b -> a + b }; show(a) }
    run {
        show(emptyList<Long>().sum())
        show(emptyList<Int>().sum())
        show(emptyList<Int>().sumOf { 1L })
        show(emptyList<Long>().sumOf { it })
    }
    run { println(listOf(2147483647, 1).sum()); println(listOf(2147483647, 1).sumOf { it.toLong() }) }
    run { show(listOf(1).sumOf { 1 }) }
    run { show((1..2L).toList()); show((1L..2).toList()); show((1 until 2L).toList()); show((1..<3).toList()) }
    run { for (i in 1L..1) show(i) }
    run { println(1L in 1..2); println(1 in 1L..2L); println(4294967297 in 1..2) }
    run { println((0L until Long.MIN_VALUE).toList()) }
    run { println(1L..0L == 5L..2L); println((1..2).equals(1L..2L)) }
    run { val a: Any = 1L; println(a == 1); println(a == 1L); println(a.equals(1)) }
    run { println(1L.equals(1)); println(1.equals(1L)) }
    run { val a: Any = 1L; println(when (a) { 1 -> "Int"; 1L -> "Long"; else -> "none" }) }
    run { val a = 1L; println(when (a) { in 0..1 -> "in"; else -> "out" }) }
    run { val a: Any = 1L; if (a is Long) println(a.equals(1)) }
    run { val a: Number = 1; println(a == 1L); println(a.toLong() == 1L) }
    run { assertEquals(1, 1L); println("equal") }
    run { val a: Long? = 1; assertEquals(1, a); println("equal") }
    run { val a: Any = 1L; println(runCatching { assertEquals(1, a) }) }
    run { val a = 1L; assertEquals(1000 * 2, a * 2000); println("equal") }
    run { println(runCatching { assertNotEquals(1, 1L) }) }
    run {
        println(Int.MIN_VALUE / -1)
        println(-7 / 2)
        println(-7 % 2)
        println(-Int.MIN_VALUE)
        println(Long.MAX_VALUE + 1)
        println(4294967297.toInt())
    }
    run {
        fun Long.twice() = this * 2
        fun Int.twice() = this * 2
        show(1.twice())
        show(1L.twice())
    }
    run { val a = 1.also { show(it) }; show(a) }
    run { val a: Long = with(1) { 2 }; show(a) }
    run {
        fun <T : Long> f(a: T) = show(a)
        f(1)
    }
    run {
        fun <T> f(a: T, g: (T) -> Unit) = g(a)
        f(1) { a: Long -> show(a) }
    }
    run {
        fun <T> f(a: T, g: (T) -> Unit) = g(a)
        val g = { a: Long -> show(a) }
        f(1, g)
    }
    run {
        fun <T> f(a: T, g: () -> T) = show(a)
        f(1) { 2L }
    }
    run {
        fun <T> f(a: MutableList<T>, b: T) { a.add(b) }
        val a = mutableListOf(1L)
        f(a, 2)
        show(a)
    }
    run {
        fun <T> T.or(other: T) = other
        show(1L.or(2))
        val a = "a".or(2)
        show(a)
    }
    run {
        fun <T> T.first(other: T) = this
        val a = 1.first(2L)
        show(a)
    }
    run { val (a: Long, b) = 1L to 2; show(a); show(b) }
    run { val a: Long; a = 1; show(a) }
    run { val a = -(1); show(a); val b: Long = -(1); show(b); val c: Long = +1; show(c) }
    run { val a = if (yes) 1 + 1 else 2L; show(a) }
    run { val a = if (yes) LIMIT else 2L; show(a) }
    run { val a = (if (yes) 1 else 2) + 1L; show(a) }
    run { val a = if (yes) (if (yes) 1 else 2) else 3L; show(a) }
    run { val a: Int? = null; val b = a ?: if (yes) 1 else 2L; show(b) }
    run { val a: Long? = null; val b: Long? = null; val c = a ?: b ?: 0; show(c) }
    run { val s: String? = "a"; val a = s?.let { 1 } ?: 2L; show(a) }
    run { val a = 1L; show(a + 1); show(1 + a); show(a / 2); show(a.toInt() + 1); show(3 % a) }
    run { val a = if (yes) 2147483647 + 1 else 0L; println(a) }
    run { val a: Long = -2147483648 - 1; println(a) }
    run { val a = when { yes -> 1; !yes -> 2L; else -> error("") }; show(a) }
    run { val a = run { if (yes) 1 else 2L }; show(a) }
    run { val a: Any = listOf(1, 2L); show(a) }
    run { println(listOf(1, 2L)[0] is Long) }
    run { val a = listOf(1, 2L).map { it * 2147483647 * 2 }; println(a) }
    run { val a = mutableListOf<Any>(); a.add(if (yes) 1 else 2L); show(a) }
    run { val a: Long? = null; val b = listOf(a ?: 1); show(b) }
    run { val a: Long? = null; println("${(a ?: 2147483647) + 1}"); show("a" to (a ?: 1)) }
    run {
        fun f(a: Long?) = show(a)
        f(1)
        f(null)
        f(if (yes) 1 else null)
    }
    run {
        fun f(): Pair<Long, Long> = Pair(1, 2)
        show(f())
    }
    run {
        suspend fun f(): Long = coroutineScope { 1 }
        show(f())
    }
    run {
        suspend fun f(): Long? = withTimeoutOrNull(1000) { 1 }
        show(f())
    }
    run {
        suspend fun f(): Long = withContext(NonCancellable) { if (yes) return@withContext 1; 2 }
        show(f())
    }
    run { val a: Long = runCatching { 1L }.getOrNull() ?: 0; show(a) }
    run { val a: Long = runCatching { error("") }.getOrDefault(0); show(a) }
    run { val a = runCatching { 1 }.getOrDefault(0L); show(a) }
    run { val a = (if (yes) 1 else 2L).let { it }; show(a) }
    run { val a: Result<Long> = runCatching { 1 }; show(a.getOrNull()) }
    run { val a = MutableList(1) { 0L }; a[0] += 1; show(a); a[0] = 2147483647; a[0] += 1; println(a) }
    run { val a = arrayOf(1, 2L); show(a.toList()) }
    run { val a = List(2) { if (it == 0) 0 else 1L }; show(a) }
    run { val a = Pair<Long, Int>(1, 2); show(a) }
    run { var a = 0; a += 2147483647; a++; println(a); var b = 0L; b += 2147483647; b++; println(b) }
    run { val a: Long = 1.takeIf { yes }?.toLong() ?: 2; show(a) }
    run { val a: Long = if (yes) { try { 1 } finally { } } else 2; show(a) }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "-2147483648"
// stdout: "1471228928"
// stdout: "Long"
// stdout: "1000000000000"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "2147483648"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "0"
// stdout: "Long"
// stdout: "[Long, Long]"
// stdout: "[Long, Long]"
// stdout: "[Int, Long, a]"
// stdout: "[Long, Long, null]"
// stdout: "[Int, Int, Long]"
// stdout: "[Long, Long]"
// stdout: "[Long, Long]"
// stdout: "[Long, Long]"
// stdout: "[Long, null]"
// stdout: "[[Long]]"
// stdout: "[Long, Long]"
// stdout: "[Long]"
// stdout: "[Long, Long]"
// stdout: "[Long]"
// stdout: "[Long]"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "[Long, Long]"
// stdout: "[Int, Long]"
// stdout: "[Long, Long, Long]"
// stdout: "[Long, Long, Long]"
// stdout: "[]"
// stdout: "[Long, Long]"
// stdout: "[Long]"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "Long to Long"
// stdout: "a to Long"
// stdout: "Long to a"
// stdout: "[a to Long]"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "-2147483648"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "[Long, Long]"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "[Long, Long]"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "true"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "2147483648"
// stdout: "-2147483648"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "2147483648"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "-2147483648"
// stdout: "2147483648"
// stdout: "Int"
// stdout: "[Long, Long]"
// stdout: "[Long, Long]"
// stdout: "[Long]"
// stdout: "[Int, Int]"
// stdout: "Long"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "[]"
// stdout: "true"
// stdout: "false"
// stdout: "false"
// stdout: "true"
// stdout: "false"
// stdout: "false"
// stdout: "false"
// stdout: "Long"
// stdout: "in"
// stdout: "false"
// stdout: "false"
// stdout: "true"
// stdout: "equal"
// stdout: "equal"
// stdout: "Failure(java.lang.AssertionError: Expected <1>, actual <1>.)"
// stdout: "equal"
// stdout: "Failure(java.lang.AssertionError: Illegal value: <1>.)"
// stdout: "-2147483648"
// stdout: "-3"
// stdout: "-1"
// stdout: "-2147483648"
// stdout: "-9223372036854775808"
// stdout: "1"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "[Long, Long]"
// stdout: "Long"
// stdout: "Int"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "-2147483648"
// stdout: "2147483647"
// stdout: "Long"
// stdout: "Long"
// stdout: "[Long, Long]"
// stdout: "true"
// stdout: "[4294967294, 8589934588]"
// stdout: "[Long]"
// stdout: "[Long]"
// stdout: "2147483648"
// stdout: "a to Long"
// stdout: "Long"
// stdout: "null"
// stdout: "Long"
// stdout: "Long to Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Long"
// stdout: "Int"
// stdout: "Long"
// stdout: "Long"
// stdout: "[Long]"
// stdout: "[2147483648]"
// stdout: "[Long, Long]"
// stdout: "[Long, Long]"
// stdout: "Long to Int"
// stdout: "-2147483648"
// stdout: "2147483648"
// stdout: "Long"
// stdout: "Long"
// stdout: "end"
// exit: 0

// Casts, identity, equality and text of values.
import java.util.concurrent.atomic.*
import kotlin.coroutines.ContinuationInterceptor
import kotlin.coroutines.CoroutineContext
import kotlin.test.*
import kotlin.time.Duration
import kotlin.time.Duration.Companion.days
import kotlin.time.Duration.Companion.hours
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.minutes
import kotlin.time.Duration.Companion.seconds
import kotlinx.coroutines.*

fun hide(value: Any?): Any? = value
inline fun attempt(block: () -> Any?) = println(runCatching { block() }.fold({ "$it" }, { it::class.simpleName }))
class Coded(val code: Long, message: String? = null) : Exception(message)

fun main() = runBlocking<Unit> {
    run { attempt { hide(1) as Number } }
    run { attempt { hide(1) as Any } }
    run { attempt { hide(null) as Number? } }
    run { attempt { hide("a") as CharSequence } }
    run { attempt { hide(1) as? Long } }
    run { attempt { hide(1.seconds) as Duration } }
    run { attempt { hide(Result.success(1)) as Result<*> } }
    run { attempt { hide(mutableListOf(1)) as MutableList<*> } }
    run { attempt { hide(1..2) as Iterable<*> } }
    run { attempt { coroutineContext[ContinuationInterceptor] as CoroutineDispatcher; 1 } }
    run { attempt { (hide({ 1 }) as () -> Int)() } }
    run {
        fun <T> lie(value: Any?): T = value as T
        attempt { val s: String = lie("a"); s }
    }
    run { attempt { (hide(listOf(1)) as List<Int>).sum() } }
    run {
        println(hide(1..2) is List<*>)
        println(hide(arrayOf(1)) is List<*>)
        println(hide(mutableListOf(1)) is List<*>)
    }
    run {
        println(hide(NonCancellable) is Job)
        println(hide(Job()) is CoroutineScope)
        println(hide(GlobalScope) is CoroutineScope)
        println(hide(CompletableDeferred(1)) is CompletableJob)
    }
    run { val a = AtomicInteger(1000); println(a.compareAndSet(1000, 1)) }
    run { println(AtomicInteger(1) == AtomicInteger(1)); println(AtomicReference("a")); println(AtomicBoolean()) }
    run {
        println(hide(mutableListOf(1)) == hide(1..1))
        println(hide(1 to 2) == hide(listOf(1, 2)))
        println(hide(1.seconds) == hide(1000L))
    }
    run {
        println(Result.success(1) == Result.success(1))
        println(hide(Result.success(1)) == 1)
        println(Result.success(Result.success(null)))
    }
    run { val e = Error(); println(Result.failure<Int>(e) == Result.failure<Int>(e)); println(Error() == Error()) }
    run {
        println(CoroutineName("a") == CoroutineName("a"))
        println(listOf(CoroutineName("a")) == listOf(CoroutineName("a")))
    }
    run {
        fun make(n: Int) = CoroutineExceptionHandler { _, _ -> println(n) }
        println(make(1) == make(1))
    }
    run {
        fun make() = CoroutineExceptionHandler { _, _ -> }
        println(make() === make())
    }
    run {
        val h = CoroutineExceptionHandler { _, _ -> }
        withContext(h) { println(coroutineContext[CoroutineExceptionHandler] === h) }
    }
    run {
        println((1..3 step 2) == (1..4 step 2))
        println(1..4 step 2)
        println(5 downTo 1 step 3)
        println(1 until 1)
        println(3 in 5 downTo 1)
    }
    run {
        println(listOf("b", "B", "a", "é").sorted())
        println(listOf(true, false).sorted())
        println("a" < "B")
        println(maxOf("a", "b"))
    }
    run {
        println("ß".uppercase())
        println("İ".lowercase().length)
        println("ΑΣ".lowercase())
        println("😀".length)
        println("\uD83D\uDE00".length)
    }
    run {
        val s: String? = null
        println(s + "a")
        println(s + null)
        println("a" + null + 1 + 2)
        println(s.toString().length)
        println(s.orEmpty().length)
    }
    run {
        val s: String? = null
        println(s?.length)
        println(s?.length?.plus(1))
        println(s?.length.toString())
        println(s.equals(null))
        println(s == "null")
    }
    run { val s: String? = null; attempt { s!! }; attempt { s?.let { error("") } }; attempt { checkNotNull(s) } }
    run {
        println(Coded(1).code + Int.MAX_VALUE)
        println(Coded(1).message)
        println(Exception(""))
        println(Exception(Exception()))
    }
    run {
        println(listOf(null, Unit, listOf<Int>(), "a" to null))
        println(listOf(1, 2).joinToString(prefix = "<", postfix = ">") { "$it$it" })
    }
    run {
        println(90.minutes)
        println(1500.milliseconds)
        println((-1).days + 1.hours)
        println(1.seconds * 0)
        println(1.days + 1.milliseconds)
        println((-1500).milliseconds.inWholeSeconds)
    }
    run {
        println((1.minutes + 1.milliseconds))
        println(1010.milliseconds)
        println(Duration.INFINITE.inWholeMilliseconds)
        println(1.seconds > 999.milliseconds)
    }
    run {
        attempt { 1 / "".length }
        attempt { 1L % "".length }
        attempt { emptyList<Int>().first() }
        attempt { List(-1) { } }
        attempt { "a".repeat(-1) }
    }
    run {
        println(runCatching { listOf(1).take(-1) })
        println(runCatching { 1..2 step 0 })
        println(runCatching { List(-1) { } })
    }
    run {
        attempt { (0..Int.MAX_VALUE step 1000000000).toList() }
        attempt { (Int.MAX_VALUE - 1..Int.MAX_VALUE).toList() }
    }
    run { var a = 1; a += a++ + ++a; println(a); var b = 1; b = b++; println(b) }
    run {
        var a = 1
        fun next() = ++a
        println(a + next())
        println("$a ${next()} $a")
        println(a to next())
        println(listOf(a, next()))
    }
    run { var a = 1; when (a) { a++ -> println("same"); else -> println("other") } }
    run { var a = 1; println(a in a++..5); println(a) }
    run { var a = 1; val f = { a }; a = 2; println(f()); println(a.let { a = 3; it }) }
    run { var a = 1; println(minOf(a, run { a = 0; 5 })); println(a.coerceAtLeast(run { a = 9; -1 })) }
    run {
        fun f(a: Int, b: Int = a + 1) = a + b
        println(f(1))
        println(f(b = 1, a = 5))
    }
    run {
        println(true.not())
        println(!true == false)
        println(1 + 2 * 3 - -1)
        println(-1.toLong())
        println(1 to 2 to 3)
        println(1..2 + 3)
    }
    run {
        println(hide("a") is CharSequence)
        println(hide(null) is Any)
        println(hide(1) is Any)
        println(hide(null) is Int?)
    }
    run {
        println(hide(1.seconds) is Duration)
        println(hide(runCatching { }) is Result<*>)
        println(hide(1..2) is Collection<*>)
    }
    run {
        println(hide(Job()) is CoroutineContext)
        println(hide(GlobalScope) is CoroutineContext)
        println(hide(this) is CoroutineContext)
    }
    run {
        println(hide(Dispatchers.IO) is CoroutineDispatcher)
        println(hide(CoroutineName("a") + Job()) is CoroutineName)
    }
    run { println(hide(true) === hide(true)); println(hide(Unit) === Unit); println(hide(1) === hide(2)) }
    run { println(hide(listOf(1)) as? List<Int>); println(hide(1) as? String); println(listOf(1) as Iterable<Int>) }
    run {
        val a = AtomicReference<Job?>(null)
        val j = Job()
        println(a.compareAndSet(null, j))
        println(a.compareAndSet(j, null))
    }
    run {
        println(listOf(0, 1, 2, 4, 5, 7).map { it in 1..6 step 3 })
        println(listOf(-1, 0, 2, 5, 8).map { it in 5 downTo 0 step 3 })
        println(1 in 1..0)
    }
    run { val n: Int? = null; println(n in 1..2); println(0 in 1..0); println(0 in 1..0 step 2) }
    run { println("a\r\nb".length); println("\u0041\t\$a\\"); println("""a\n${1}$""") }
    run {
        val e = Exception("a")
        e.addSuppressed(Error("b"))
        println(e.suppressed.size)
        println(e.suppressedExceptions)
        println(e.cause)
    }
    run {
        println(CancellationException("a", Error("b")).cause)
        println(CancellationException(null))
        println(IllegalStateException(Error()).message)
    }
    run {
        println(runCatching { fail() })
        println(runCatching { assertTrue(false) })
        println(runCatching { TODO() })
    }
    run {
        println(Duration.INFINITE == Duration.INFINITE)
        println(1.seconds == 1000.milliseconds)
        println(maxOf(1.seconds, 1.minutes))
        println(-1.seconds)
    }
    run {
        println(200000.days)
        println(200000.days + 1.milliseconds)
        println(59999.milliseconds)
        println(1.hours + 1.seconds)
    }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "1"
// stdout: "1"
// stdout: "null"
// stdout: "a"
// stdout: "null"
// stdout: "1s"
// stdout: "Success(1)"
// stdout: "[1]"
// stdout: "1..2"
// stdout: "1"
// stdout: "1"
// stdout: "a"
// stdout: "1"
// stdout: "false"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "false"
// stdout: "a"
// stdout: "false"
// stdout: "false"
// stdout: "false"
// stdout: "false"
// stdout: "true"
// stdout: "false"
// stdout: "Success(Success(null))"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "1..3 step 2"
// stdout: "5 downTo 2 step 3"
// stdout: "1..0"
// stdout: "true"
// stdout: "[B, a, b, é]"
// stdout: "[false, true]"
// stdout: "false"
// stdout: "b"
// stdout: "SS"
// stdout: "2"
// stdout: "ας"
// stdout: "2"
// stdout: "2"
// stdout: "nulla"
// stdout: "nullnull"
// stdout: "anull12"
// stdout: "4"
// stdout: "0"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "true"
// stdout: "false"
// stdout: "NullPointerException"
// stdout: "null"
// stdout: "IllegalStateException"
// stdout: "2147483648"
// stdout: "null"
// stdout: "java.lang.Exception: "
// stdout: "java.lang.Exception: java.lang.Exception"
// stdout: "[null, kotlin.Unit, [], (a, null)]"
// stdout: "<11, 22>"
// stdout: "1h 30m"
// stdout: "1.5s"
// stdout: "-23h"
// stdout: "0s"
// stdout: "1d 0h 0m 0.001s"
// stdout: "-1"
// stdout: "1m 0.001s"
// stdout: "1.01s"
// stdout: "9223372036854775807"
// stdout: "true"
// stdout: "ArithmeticException"
// stdout: "ArithmeticException"
// stdout: "NoSuchElementException"
// stdout: "IllegalArgumentException"
// stdout: "IllegalArgumentException"
// stdout: "Failure(java.lang.IllegalArgumentException: Requested element count -1 is less than zero.)"
// stdout: "Failure(java.lang.IllegalArgumentException: Step must be positive, was: 0.)"
// stdout: "Failure(java.lang.IllegalArgumentException: Illegal Capacity: -1)"
// stdout: "[0, 1000000000, 2000000000]"
// stdout: "[2147483646, 2147483647]"
// stdout: "5"
// stdout: "1"
// stdout: "3"
// stdout: "2 3 3"
// stdout: "(3, 4)"
// stdout: "[4, 5]"
// stdout: "same"
// stdout: "true"
// stdout: "2"
// stdout: "2"
// stdout: "2"
// stdout: "1"
// stdout: "0"
// stdout: "3"
// stdout: "6"
// stdout: "false"
// stdout: "true"
// stdout: "8"
// stdout: "-1"
// stdout: "((1, 2), 3)"
// stdout: "1..5"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "false"
// stdout: "[1]"
// stdout: "null"
// stdout: "[1]"
// stdout: "true"
// stdout: "true"
// stdout: "[false, true, false, true, false, false]"
// stdout: "[false, false, true, true, false]"
// stdout: "false"
// stdout: "false"
// stdout: "false"
// stdout: "false"
// stdout: "4"
// stdout: "A\u0009$a\\"
// stdout: "a\\n1$"
// stdout: "1"
// stdout: "[java.lang.Error: b]"
// stdout: "null"
// stdout: "java.lang.Error: b"
// stdout: "java.util.concurrent.CancellationException"
// stdout: "java.lang.Error"
// stdout: "Failure(java.lang.AssertionError)"
// stdout: "Failure(java.lang.AssertionError: Expected value to be true.)"
// stdout: "Failure(kotlin.NotImplementedError: An operation is not implemented.)"
// stdout: "true"
// stdout: "true"
// stdout: "1m"
// stdout: "-1s"
// stdout: "200000d"
// stdout: "200000d 0h 0m 0.001s"
// stdout: "59.999s"
// stdout: "1h 0m 1s"
// stdout: "end"
// exit: 0

// The part of Kotlin's standard library, and of the JVM's, that a program can use.
//
// A call is replaced by the body, so nothing here may recurse, and an inline function calls its
// lambda in exactly one place. Of two overloads that both fit, the first wins.

interface Any {
    fun toString(): String = intrinsic.Text
    fun equals(other: Any?): Boolean = intrinsic.Equal
}
interface Unit
val Unit: Unit get() = intrinsic.Unit
interface Boolean {
    fun not(): Boolean = !this
}

fun print(message: Any?): Unit = intrinsic.Print("$message")
fun println(message: Any? = ""): Unit = intrinsic.Print("$message\n")

inline fun <R> run(block: () -> R): R = block()
inline fun <T, R> T.run(block: T.() -> R): R = block(this)
inline fun <T, R> with(receiver: T, block: T.() -> R): R = block(receiver)
inline fun <T, R> T.let(block: (T) -> R): R = block(this)
inline fun <T> T.apply(block: T.() -> Unit): T { block(this); return this }
inline fun <T> T.also(block: (T) -> Unit): T { block(this); return this }
inline fun <T> T.takeIf(predicate: (T) -> Boolean): T? = if (predicate(this)) this else null
inline fun <T> T.takeUnless(predicate: (T) -> Boolean): T? = if (predicate(this)) null else this
fun <R> suspend(block: suspend () -> R): suspend () -> R = intrinsic.Itself
inline fun repeat(times: Int, action: (Int) -> Unit) {
    var index = 0
    while (index < times) {
        action(index)
        index += 1
    }
}

// Numbers

interface Number {
    fun toInt(): Int = intrinsic.ToInt
    fun toLong(): Long = intrinsic.ToLong
}
interface Int : Number {
    fun plus(other: Int): Int = intrinsic.Add
    fun minus(other: Int): Int = intrinsic.Subtract
    fun times(other: Int): Int = intrinsic.Multiply
    fun div(other: Int): Int = intrinsic.Divide
    fun rem(other: Int): Int = intrinsic.Remainder
    fun plus(other: Long): Long = intrinsic.Add
    fun minus(other: Long): Long = intrinsic.Subtract
    fun times(other: Long): Long = intrinsic.Multiply
    fun div(other: Long): Long = intrinsic.Divide
    fun rem(other: Long): Long = intrinsic.Remainder
}
interface Long : Number {
    fun plus(other: Number): Long = intrinsic.Add
    fun minus(other: Number): Long = intrinsic.Subtract
    fun times(other: Number): Long = intrinsic.Multiply
    fun div(other: Number): Long = intrinsic.Divide
    fun rem(other: Number): Long = intrinsic.Remainder
}
object Int {
    val MAX_VALUE: Int get() = 2147483647
    val MIN_VALUE: Int get() = -2147483648
}
object Long {
    val MAX_VALUE: Long get() = 9223372036854775807L
    val MIN_VALUE: Long get() = -9223372036854775807L - 1
}
fun <T> minOf(a: T, b: T): T = if (a <= b) a else b
fun <T> maxOf(a: T, b: T): T = if (a >= b) a else b
fun <T : Number> min(a: T, b: T): T = minOf(a, b)
fun <T : Number> max(a: T, b: T): T = maxOf(a, b)
fun <T : Number> abs(n: T): T = if (n < 0) -n else n
fun <T> T.coerceAtMost(maximumValue: T): T = minOf(this, maximumValue)
fun <T> T.coerceAtLeast(minimumValue: T): T = maxOf(this, minimumValue)

// Strings

interface CharSequence
interface String : CharSequence {
    val length: Int get() = intrinsic.Size
    fun plus(other: Any?): String = intrinsic.Text
}
fun String.isEmpty(): Boolean = this == ""
fun String.isNotEmpty(): Boolean = this != ""
fun String?.isNullOrEmpty(): Boolean = this == null || this == ""
fun String?.orEmpty(): String = this ?: ""
fun String.contains(other: String): Boolean = intrinsic.Contains
fun String.startsWith(prefix: String): Boolean = intrinsic.StartsWith
fun String.endsWith(suffix: String): Boolean = intrinsic.EndsWith
fun String.uppercase(): String = intrinsic.Uppercase
fun String.lowercase(): String = intrinsic.Lowercase
fun String.repeat(n: Int): String {
    require(n >= 0) { "Count 'n' must be non-negative, but was $n." }
    return intrinsic.JoinTexts(List(n) { this }, "")
}

// Exceptions

class Throwable {
    val message: String? get() = intrinsic.Message
    val localizedMessage: String? get() = intrinsic.Message
    val cause: Throwable? get() = intrinsic.Cause
    val suppressed: Array<Throwable> get() = intrinsic.ToArray(suppressedExceptions)
    fun addSuppressed(exception: Throwable): Unit = intrinsic.AddSuppressed
    fun printStackTrace(): Unit = intrinsic.PrintError("$this\n")
}
val Throwable.suppressedExceptions: List<Throwable> get() = intrinsic.Suppressed
fun `exception parts`(message: String? = null, cause: Throwable? = null): Any = intrinsic.MakeOpaque
fun `exception parts`(cause: Throwable?): Any = intrinsic.MakeOpaque(cause?.toString(), cause)
// `AssertionError` takes any one value, and makes its text the message.
fun `assertion parts`(): Any = intrinsic.MakeOpaque(null, null)
fun `assertion parts`(message: Any?): Any = intrinsic.MakeOpaque("$message", message as? Throwable)
fun `assertion parts`(message: String?, cause: Throwable?): Any = intrinsic.MakeOpaque

// A class is held as an instance of it, which is all that its name needs.
interface KClass {
    val simpleName: String get() = intrinsic.SimpleClassName(intrinsic.Part(this, 0))
    val java: Class get() = intrinsic.Itself
}
interface Class {
    val simpleName: String get() = intrinsic.SimpleClassName(intrinsic.Part(this, 0))
    val name: String get() = intrinsic.ClassName(intrinsic.Part(this, 0))
}
fun Throwable.`::class`(): KClass = intrinsic.MakeOpaque
val Throwable.javaClass: Class get() = intrinsic.MakeOpaque

fun NotImplementedError(): NotImplementedError = NotImplementedError("An operation is not implemented.")
fun error(message: Any): Nothing = throw IllegalStateException("$message")
fun TODO(): Nothing = throw NotImplementedError()
fun TODO(reason: String): Nothing = throw NotImplementedError("An operation is not implemented: $reason")
fun check(value: Boolean): Unit = check(value) { "Check failed." }
inline fun check(value: Boolean, lazyMessage: () -> Any) { if (!value) throw IllegalStateException("${lazyMessage()}") }
fun require(value: Boolean): Unit = require(value) { "Failed requirement." }
inline fun require(value: Boolean, lazyMessage: () -> Any) { if (!value) throw IllegalArgumentException("${lazyMessage()}") }
fun <T> checkNotNull(value: T?): T = checkNotNull(value) { "Required value was null." }
inline fun <T> checkNotNull(value: T?, lazyMessage: () -> Any): T = value ?: throw IllegalStateException("${lazyMessage()}")
fun <T> requireNotNull(value: T?): T = requireNotNull(value) { "Required value was null." }
inline fun <T> requireNotNull(value: T?, lazyMessage: () -> Any): T = value ?: throw IllegalArgumentException("${lazyMessage()}")

interface Result<T> {
    val isSuccess: Boolean get() = intrinsic.IsSuccess
    val isFailure: Boolean get() = intrinsic.IsFailure
    fun getOrNull(): T? = if (isSuccess) intrinsic.Part(this, 0) else null
    fun exceptionOrNull(): Throwable? = if (isFailure) intrinsic.Part(this, 0) else null
}
object Result {
    fun <T> success(value: T): Result<T> = intrinsic.MakeSuccess
    fun <T> failure(exception: Throwable): Result<T> = intrinsic.MakeFailure
}
inline fun <R> runCatching(block: () -> R): Result<R> =
    try { intrinsic.MakeSuccess(block()) } catch (e: Throwable) { intrinsic.MakeFailure(e) }
inline fun <T, R> T.runCatching(block: T.() -> R): Result<R> =
    try { intrinsic.MakeSuccess(block(this)) } catch (e: Throwable) { intrinsic.MakeFailure(e) }
inline fun <R, T> Result<T>.fold(onSuccess: (T) -> R, onFailure: (Throwable) -> R): R =
    if (isSuccess) onSuccess(intrinsic.Part(this, 0)) else onFailure(intrinsic.Part(this, 0))
fun <T> Result<T>.getOrThrow(): T = fold({ it }, { throw it })
fun <T> Result<T>.getOrDefault(defaultValue: T): T = fold({ it }, { defaultValue })
inline fun <T> Result<T>.getOrElse(onFailure: (Throwable) -> T): T = fold({ it }, { onFailure(it) })
inline fun <T> Result<T>.onSuccess(action: (T) -> Unit): Result<T> { fold({ action(it) }, { }); return this }
inline fun <T> Result<T>.onFailure(action: (Throwable) -> Unit): Result<T> { fold({ }, { action(it) }); return this }
inline fun <R, T> Result<T>.map(transform: (T) -> R): Result<R> = fold({ Result.success(transform(it)) }, { this })
inline fun <T> Result<T>.recover(transform: (Throwable) -> T): Result<T> = fold({ this }, { Result.success(transform(it)) })

// Time

interface Duration {
    val inWholeMilliseconds: Long get() = intrinsic.ToLong
    val inWholeSeconds: Long get() = if (this == Duration.INFINITE) Long.MAX_VALUE else inWholeMilliseconds / 1000
    fun plus(other: Duration): Duration = intrinsic.Add
    fun minus(other: Duration): Duration = intrinsic.Subtract
    fun times(scale: Int): Duration = intrinsic.Multiply
}
object Duration {
    val ZERO: Duration get() = 0.milliseconds
    val INFINITE: Duration get() = intrinsic.Forever
}
val Number.milliseconds: Duration get() = intrinsic.ToDuration(this, 1)
val Number.seconds: Duration get() = intrinsic.ToDuration(this, 1_000)
val Number.minutes: Duration get() = intrinsic.ToDuration(this, 60_000)
val Number.hours: Duration get() = intrinsic.ToDuration(this, 3_600_000)
val Number.days: Duration get() = intrinsic.ToDuration(this, 86_400_000)
inline fun measureTimeMillis(block: () -> Unit): Long {
    val start = System.currentTimeMillis()
    block()
    return System.currentTimeMillis() - start
}
inline fun measureTime(block: () -> Unit): Duration = measureTimeMillis { block() }.milliseconds

// The JVM and Android

interface StandardOutput {
    fun print(message: Any?): Unit = intrinsic.Print("$message")
    fun println(message: Any? = ""): Unit = intrinsic.Print("$message\n")
}
interface StandardError {
    fun print(message: Any?): Unit = intrinsic.PrintError("$message")
    fun println(message: Any? = ""): Unit = intrinsic.PrintError("$message\n")
}
object System {
    val out: StandardOutput get() = intrinsic.MakeOpaque
    val err: StandardError get() = intrinsic.MakeOpaque
    fun currentTimeMillis(): Long = intrinsic.Now
}
object Thread {
    fun sleep(millis: Long) {
        require(millis >= 0) { "timeout value is negative" }
        intrinsic.Sleep(millis)
    }
}
object Log {
    fun v(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun d(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun i(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun w(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun e(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
}

interface Atomic<T> {
    fun get(): T = intrinsic.Read
    fun set(newValue: T): Unit = intrinsic.Write
    fun getAndSet(newValue: T): T = intrinsic.Swap
}
interface AtomicValue<T> : Atomic<T> {
    fun compareAndSet(expectedValue: T, newValue: T): Boolean = intrinsic.CompareAndSet
}
interface AtomicNumber<T> : AtomicValue<T> {
    fun getAndAdd(delta: T): T = intrinsic.FetchAdd
    fun addAndGet(delta: T): T = intrinsic.Add(getAndAdd(delta), delta)
    fun getAndIncrement(): T = getAndAdd(1)
    fun getAndDecrement(): T = getAndAdd(-1)
    fun incrementAndGet(): T = addAndGet(1)
    fun decrementAndGet(): T = addAndGet(-1)
}
interface AtomicInteger : AtomicNumber<Int>
interface AtomicLong : AtomicNumber<Long>
interface AtomicBoolean : AtomicValue<Boolean>
interface AtomicReference<T> : Atomic<T> {
    fun compareAndSet(expectedValue: T, newValue: T): Boolean {
        // `===` stops the program if the comparison would need an identity that the value lacks.
        expectedValue === expectedValue
        return intrinsic.CompareAndSet(this, expectedValue, newValue)
    }
}
fun AtomicInteger(initialValue: Int = 0): AtomicInteger = intrinsic.NewCell
fun AtomicLong(initialValue: Long = 0): AtomicLong = intrinsic.NewCell
fun AtomicBoolean(initialValue: Boolean = false): AtomicBoolean = intrinsic.NewCell
fun <T> AtomicReference(): AtomicReference<T> = intrinsic.NewCell(null)
fun <T> AtomicReference(initialValue: T): AtomicReference<T> = intrinsic.NewCell

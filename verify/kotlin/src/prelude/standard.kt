// The part of Kotlin's standard library, and of the JVM's, that a program can use.
//
// A call is replaced by the body, so nothing here may recurse, and an inline function calls its
// lambda in exactly one place. Of two overloads that both fit, the first wins.
// A quoted name with `::` in it is a Rust item: see lower/builtin.rs.

interface Any {
    fun toString(): String = `Special::Text`
    fun equals(other: Any?): Boolean = `Primitive::Equal`
}
interface Unit
val Unit: Unit get() = `Value::Unit`
interface Boolean {
    fun not(): Boolean = !this
}

fun print(message: Any?): Unit = `Operation::Print`("$message")
fun println(message: Any? = ""): Unit = `Operation::Print`("$message\n")

inline fun <R> run(block: () -> R): R = block()
inline fun <T, R> T.run(block: T.() -> R): R = block(this)
inline fun <T, R> with(receiver: T, block: T.() -> R): R = block(receiver)
inline fun <T, R> T.let(block: (T) -> R): R = block(this)
inline fun <T> T.apply(block: T.() -> Unit): T { block(this); return this }
inline fun <T> T.also(block: (T) -> Unit): T { block(this); return this }
inline fun <T> T.takeIf(predicate: (T) -> Boolean): T? = if (predicate(this)) this else null
inline fun <T> T.takeUnless(predicate: (T) -> Boolean): T? = if (predicate(this)) null else this
fun <R> suspend(block: suspend () -> R): suspend () -> R = `Special::Identity`
inline fun repeat(times: Int, action: (Int) -> Unit) {
    var index = 0
    while (index < times) {
        action(index)
        index += 1
    }
}

// Numbers

interface Number {
    fun toInt(): Int = `Primitive::ToInt`
    fun toLong(): Long = `Primitive::ToLong`
}
interface Int : Number {
    fun plus(other: Int): Int = `Primitive::Add`
    fun minus(other: Int): Int = `Primitive::Subtract`
    fun times(other: Int): Int = `Primitive::Multiply`
    fun div(other: Int): Int = `Primitive::Divide`
    fun rem(other: Int): Int = `Primitive::Remainder`
    fun plus(other: Long): Long = `Primitive::Add`
    fun minus(other: Long): Long = `Primitive::Subtract`
    fun times(other: Long): Long = `Primitive::Multiply`
    fun div(other: Long): Long = `Primitive::Divide`
    fun rem(other: Long): Long = `Primitive::Remainder`
}
interface Long : Number {
    fun plus(other: Number): Long = `Primitive::Add`
    fun minus(other: Number): Long = `Primitive::Subtract`
    fun times(other: Number): Long = `Primitive::Multiply`
    fun div(other: Number): Long = `Primitive::Divide`
    fun rem(other: Number): Long = `Primitive::Remainder`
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
    val length: Int get() = `Primitive::Size`
    fun plus(other: Any?): String = `Special::Text`
}
fun String.isEmpty(): Boolean = this == ""
fun String.isNotEmpty(): Boolean = this != ""
fun String?.isNullOrEmpty(): Boolean = this == null || this == ""
fun String?.orEmpty(): String = this ?: ""
fun String.contains(other: String): Boolean = `Primitive::Contains`
fun String.startsWith(prefix: String): Boolean = `Primitive::StartsWith`
fun String.endsWith(suffix: String): Boolean = `Primitive::EndsWith`
fun String.uppercase(): String = `Primitive::Uppercase`
fun String.lowercase(): String = `Primitive::Lowercase`
fun String.repeat(n: Int): String {
    require(n >= 0) { "Count 'n' must be non-negative, but was $n." }
    return `Primitive::JoinTexts`(List(n) { this }, "")
}

// Exceptions

class Throwable {
    val message: String? get() = `Primitive::Message`
    val localizedMessage: String? get() = `Primitive::Message`
    val cause: Throwable? get() = `Operation::Cause`
    val suppressed: Array<Throwable> get() = `Primitive::Reshape(Shape::Array)`(suppressedExceptions)
    fun addSuppressed(exception: Throwable): Unit = `Operation::AddSuppressed`
    fun printStackTrace(): Unit = `Operation::PrintError`("$this\n")
}
val Throwable.suppressedExceptions: List<Throwable> get() = `Operation::Suppressed`
fun `exception parts`(message: String? = null, cause: Throwable? = null): Any = `Primitive::Make(Shape::Opaque)`
fun `exception parts`(cause: Throwable?): Any = `Primitive::Make(Shape::Opaque)`(cause?.toString(), cause)
// `AssertionError` takes any one value, and makes its text the message.
fun `assertion parts`(): Any = `Primitive::Make(Shape::Opaque)`(null, null)
fun `assertion parts`(message: Any?): Any = `Primitive::Make(Shape::Opaque)`("$message", message as? Throwable)
fun `assertion parts`(message: String?, cause: Throwable?): Any = `Primitive::Make(Shape::Opaque)`

// A class is held as an instance of it, which is all that its name needs.
interface KClass {
    val simpleName: String get() = `Primitive::SimpleClassName`(`Primitive::Part`(this, 0))
    val java: Class get() = `Special::Identity`
}
interface Class {
    val simpleName: String get() = `Primitive::SimpleClassName`(`Primitive::Part`(this, 0))
    val name: String get() = `Primitive::ClassName`(`Primitive::Part`(this, 0))
}
fun Throwable.`::class`(): KClass = `Primitive::Make(Shape::Opaque)`
val Throwable.javaClass: Class get() = `Primitive::Make(Shape::Opaque)`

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
    val isSuccess: Boolean get() = `Primitive::Is(Test::Shape(Shape::Success))`
    val isFailure: Boolean get() = `Primitive::Is(Test::Shape(Shape::Failure))`
    fun getOrNull(): T? = if (isSuccess) `Primitive::Part`(this, 0) else null
    fun exceptionOrNull(): Throwable? = if (isFailure) `Primitive::Part`(this, 0) else null
}
object Result {
    fun <T> success(value: T): Result<T> = `Primitive::Make(Shape::Success)`
    fun <T> failure(exception: Throwable): Result<T> = `Primitive::Make(Shape::Failure)`
}
inline fun <R> runCatching(block: () -> R): Result<R> =
    try { `Primitive::Make(Shape::Success)`(block()) } catch (e: Throwable) { `Primitive::Make(Shape::Failure)`(e) }
inline fun <T, R> T.runCatching(block: T.() -> R): Result<R> =
    try { `Primitive::Make(Shape::Success)`(block(this)) } catch (e: Throwable) { `Primitive::Make(Shape::Failure)`(e) }
inline fun <R, T> Result<T>.fold(onSuccess: (T) -> R, onFailure: (Throwable) -> R): R =
    if (isSuccess) onSuccess(`Primitive::Part`(this, 0)) else onFailure(`Primitive::Part`(this, 0))
fun <T> Result<T>.getOrThrow(): T = fold({ it }, { throw it })
fun <T> Result<T>.getOrDefault(defaultValue: T): T = fold({ it }, { defaultValue })
inline fun <T> Result<T>.getOrElse(onFailure: (Throwable) -> T): T = fold({ it }, { onFailure(it) })
inline fun <T> Result<T>.onSuccess(action: (T) -> Unit): Result<T> { fold({ action(it) }, { }); return this }
inline fun <T> Result<T>.onFailure(action: (Throwable) -> Unit): Result<T> { fold({ }, { action(it) }); return this }
inline fun <R, T> Result<T>.map(transform: (T) -> R): Result<R> = fold({ Result.success(transform(it)) }, { this })
inline fun <T> Result<T>.recover(transform: (Throwable) -> T): Result<T> = fold({ this }, { Result.success(transform(it)) })

// Time

interface Duration {
    val inWholeMilliseconds: Long get() = `Primitive::ToLong`
    val inWholeSeconds: Long get() = if (this == Duration.INFINITE) Long.MAX_VALUE else inWholeMilliseconds / 1000
    fun plus(other: Duration): Duration = `Primitive::Add`
    fun minus(other: Duration): Duration = `Primitive::Subtract`
    fun times(scale: Int): Duration = `Primitive::Multiply`
}
object Duration {
    val ZERO: Duration get() = 0.milliseconds
    val INFINITE: Duration get() = `Value::Duration(i64::MAX)`
}
val Number.milliseconds: Duration get() = `Primitive::ToDuration`(this, 1)
val Number.seconds: Duration get() = `Primitive::ToDuration`(this, 1_000)
val Number.minutes: Duration get() = `Primitive::ToDuration`(this, 60_000)
val Number.hours: Duration get() = `Primitive::ToDuration`(this, 3_600_000)
val Number.days: Duration get() = `Primitive::ToDuration`(this, 86_400_000)
inline fun measureTimeMillis(block: () -> Unit): Long {
    val start = System.currentTimeMillis()
    block()
    return System.currentTimeMillis() - start
}
inline fun measureTime(block: () -> Unit): Duration = measureTimeMillis { block() }.milliseconds

// The JVM and Android

interface StandardOutput {
    fun print(message: Any?): Unit = `Operation::Print`("$message")
    fun println(message: Any? = ""): Unit = `Operation::Print`("$message\n")
}
interface StandardError {
    fun print(message: Any?): Unit = `Operation::PrintError`("$message")
    fun println(message: Any? = ""): Unit = `Operation::PrintError`("$message\n")
}
object System {
    val out: StandardOutput get() = `Primitive::Make(Shape::Opaque)`
    val err: StandardError get() = `Primitive::Make(Shape::Opaque)`
    fun currentTimeMillis(): Long = `Operation::Now`
}
object Thread {
    fun sleep(millis: Long) {
        require(millis >= 0) { "timeout value is negative" }
        `Operation::Sleep`(millis)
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
    fun get(): T = `Operation::Read`
    fun set(newValue: T): Unit = `Operation::Write`
    fun getAndSet(newValue: T): T = `Operation::Swap`
}
interface AtomicValue<T> : Atomic<T> {
    fun compareAndSet(expectedValue: T, newValue: T): Boolean = `Operation::CompareAndSet`
}
interface AtomicNumber<T> : AtomicValue<T> {
    fun getAndAdd(delta: T): T = `Operation::FetchAdd`
    fun addAndGet(delta: T): T = `Primitive::Add`(getAndAdd(delta), delta)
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
        return `Operation::CompareAndSet`(this, expectedValue, newValue)
    }
}
fun AtomicInteger(initialValue: Int = 0): AtomicInteger = `Operation::NewCell`
fun AtomicLong(initialValue: Long = 0): AtomicLong = `Operation::NewCell`
fun AtomicBoolean(initialValue: Boolean = false): AtomicBoolean = `Operation::NewCell`
fun <T> AtomicReference(): AtomicReference<T> = `Operation::NewCell`(null)
fun <T> AtomicReference(initialValue: T): AtomicReference<T> = `Operation::NewCell`

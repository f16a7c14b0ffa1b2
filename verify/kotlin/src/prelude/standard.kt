// The core of Kotlin's standard library. With the other files here, it is all that a program can use.
// docs/internals/programs.md says how to write in these files.

interface Any {
    fun toString(): String = if (`Special::IsPlain`(this)) `Special::Text`(this) else `text of`(this)
    fun equals(other: Any?): Boolean =
        if (`Special::IsPlain`(this) && `Special::IsPlain`(other)) `Primitive::Equal`(this, other) else `are alike`(this, other)
    fun hashCode(): Int = `hash of`(this, false)
    // What a map files a key under. Unlike `hashCode`, it has a stand-in for an address.
    internal fun `key hash`(): Int = `hash of`(this, true)
}
external interface Unit
val Unit: Unit get() = `Value::Unit`
@Inexact interface Comparable<in T> {
    fun compareTo(other: T): Int = `Primitive::CompareTo`
}
external interface Boolean : Comparable<Boolean> {
    fun not(): Boolean = !this
    fun and(other: Boolean): Boolean = this && other
    fun or(other: Boolean): Boolean = this || other
    fun xor(other: Boolean): Boolean = this != other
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

// Exceptions

external class Throwable {
    open val message: String? get() = `Primitive::Message`
    val localizedMessage: String? get() = message
    override fun toString(): String {
        if (`Special::IsPlain`(this)) return `Special::Text`(this)
        val text = message
        return if (text == null) javaClass.name else "${javaClass.name}: $text"
    }
    open val cause: Throwable? get() = `Operation::Cause`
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

fun NotImplementedError(): NotImplementedError = NotImplementedError("An operation is not implemented.")
fun error(message: Any): Nothing = throw IllegalStateException("$message")
fun TODO(): Nothing = throw NotImplementedError()
fun TODO(reason: String): Nothing = throw NotImplementedError("An operation is not implemented: $reason")
fun check(value: Boolean): Unit = check(value) { "Check failed." }
inline fun check(value: Boolean, lazyMessage: () -> Any) { if (!value) throw IllegalStateException("${lazyMessage()}") }
fun require(value: Boolean): Unit = require(value) { "Failed requirement." }
inline fun require(value: Boolean, lazyMessage: () -> Any) { if (!value) throw IllegalArgumentException("${lazyMessage()}") }
// The JVM has assertions off unless it is told otherwise, and then only evaluates the condition.
fun assert(value: Boolean) {
    if (!value) `Operation::PrintError`("Note: an assert has failed. That has no effect, as the JVM has assertions off by default.\n")
}
fun assert(value: Boolean, lazyMessage: () -> Any): Unit = assert(value)
fun <T> checkNotNull(value: T?): T = checkNotNull(value) { "Required value was null." }
inline fun <T> checkNotNull(value: T?, lazyMessage: () -> Any): T = value ?: throw IllegalStateException("${lazyMessage()}")
fun <T> requireNotNull(value: T?): T = requireNotNull(value) { "Required value was null." }
inline fun <T> requireNotNull(value: T?, lazyMessage: () -> Any): T = value ?: throw IllegalArgumentException("${lazyMessage()}")

external interface Result<T> {
    val isSuccess: Boolean get() = `Primitive::Is(Test::Shape(Shape::Success))`
    val isFailure: Boolean get() = `Primitive::Is(Test::Shape(Shape::Failure))`
    fun getOrNull(): T? = if (isSuccess) `Primitive::Part`(this, 0) else null
    fun exceptionOrNull(): Throwable? = if (isFailure) `Primitive::Part`(this, 0) else null
    companion object {
        fun <T> success(value: T): Result<T> = `Primitive::Make(Shape::Success)`
        fun <T> failure(exception: Throwable): Result<T> = `Primitive::Make(Shape::Failure)`
    }
}
inline fun <R> runCatching(block: () -> R): Result<R> =
    try { `Primitive::Make(Shape::Success)`(block()) } catch (e: Throwable) { `Primitive::Make(Shape::Failure)`(e) }
inline fun <T, R> T.runCatching(block: T.() -> R): Result<R> =
    try { `Primitive::Make(Shape::Success)`(block(this)) } catch (e: Throwable) { `Primitive::Make(Shape::Failure)`(e) }
inline fun <R, T> Result<T>.fold(onSuccess: (T) -> R, onFailure: (Throwable) -> R): R =
    if (isSuccess) onSuccess(`Primitive::Part`(this, 0)) else onFailure(exceptionOrNull())
fun <T> Result<T>.getOrThrow(): T = fold({ it }, { throw it })
fun <T> Result<T>.getOrDefault(defaultValue: T): T = fold({ it }, { defaultValue })
inline fun <T> Result<T>.getOrElse(onFailure: (Throwable) -> T): T = fold({ it }, { onFailure(it) })
inline fun <T> Result<T>.onSuccess(action: (T) -> Unit): Result<T> { fold({ action(it) }, { }); return this }
inline fun <T> Result<T>.onFailure(action: (Throwable) -> Unit): Result<T> { fold({ }, { action(it) }); return this }
inline fun <R, T> Result<T>.map(transform: (T) -> R): Result<R> = fold({ Result.success(transform(it)) }, { this })
inline fun <T> Result<T>.recover(transform: (Throwable) -> T): Result<T> = fold({ this }, { Result.success(transform(it)) })
inline fun <R, T> Result<T>.mapCatching(transform: (T) -> R): Result<R> = fold({ value -> kotlin.runCatching { transform(value) } }, { this })
inline fun <T> Result<T>.recoverCatching(transform: (Throwable) -> T): Result<T> = fold({ this }, { e -> kotlin.runCatching { transform(e) } })

// What classes need of the library. The reader itself calls the functions with a space in their names.

// `toString`, `equals` and `hashCode` for an instance that does not override them, and for what may hold one.

private fun Any?.isList(): Boolean = `Primitive::Is(Test::Shape(Shape::List))`
private fun Any?.isPair(): Boolean = `Primitive::Is(Test::Shape(Shape::Pair))`
private fun Any?.isSuccess(): Boolean = `Primitive::Is(Test::Shape(Shape::Success))`
private fun Any?.isFailure(): Boolean = `Primitive::Is(Test::Shape(Shape::Failure))`
private fun Any?.isMutableList(): Boolean = `Primitive::Is(Test::MutableList)`
private fun Any?.part(index: Int): Any? = `Primitive::Part`
private fun Any?.contents(): List<Any?> = `Primitive::Reshape(Shape::List)`

@Called internal fun `text of`(value: Any?): String = when {
    value.isMutableList() || `Primitive::Is(Test::Cell)`(value) -> "${`Operation::Read`(value)}"
    value.isList() -> value.contents().joinToString(", ", "[", "]")
    value.isPair() -> "(${value.part(0)}, ${value.part(1)})"
    value.isSuccess() -> "Success(${value.part(0)})"
    value.isFailure() -> "Failure(${value.part(0)})"
    `Special::IsInstance`(value) -> `Primitive::Refuse`(
        "the text of an object with no `toString` of its own is not supported: the JVM makes it from an address"
    )
    `Primitive::Is(Test::CoroutineContext)`(value) && !`Special::IsPlain`(value) -> {
        val elements: List<Any?> = `Primitive::Elements`(value)
        "$elements"
    }
    else -> `Special::Text`(value)
}
@Called internal fun `are alike`(a: Any?, b: Any?): Boolean = when {
    `Special::IsInstance`(a) -> a === b
    a.isMutableList() -> a === b || a.contents() == b
    a.isList() && b.isMutableList() -> a == b.contents()
    a.isList() && b.isList() -> {
        val count = a.contents().size
        count == b.contents().size && (0 until count).all { a.part(it) == b.part(it) }
    }
    a.isPair() && b.isPair() -> a.part(0) == b.part(0) && a.part(1) == b.part(1)
    a.isSuccess() && b.isSuccess() || a.isFailure() && b.isFailure() -> a.part(0) == b.part(0)
    else -> `Primitive::Equal`(a, b)
}
private fun Any?.hash(isKey: Boolean): Int = if (isKey) `key hash`() else hashCode()
@Called internal fun `hash of`(value: Any?, isKey: Boolean): Int = when {
    value.isList() -> value.contents().fold(1) { hash, item -> 31 * hash + item.hash(isKey) }
    value.isPair() -> 31 * value.part(0).hash(isKey) + value.part(1).hash(isKey)
    isKey -> `Primitive::KeyHash`(value)
    else -> `Primitive::Hash`(value)
}

internal fun `are equal`(a: Any?, b: Any?): Boolean = a == b
@Called internal fun `hash of all`(vararg values: Any?): Int = values.fold(0) { hash, it -> 31 * hash + it.hashCode() }
@Called internal fun `key hash of all`(vararg values: Any?): Int = values.fold(0) { hash, it -> 31 * hash + it.`key hash`() }

// Whether two conversions of one lambda to a `fun interface` are equal depends on how they were compiled.
@Called internal fun `are one wrapper`(a: Any, b: Any?): Boolean {
    if (a === b) return true
    if (`Special::IsInstance`(b) && `Primitive::Same`(`Primitive::FirstField`(a), `Primitive::FirstField`(b))) {
        `Primitive::Refuse`("comparing two conversions of one lambda is not supported")
    }
    return false
}

internal class PlainObject
fun Any(): Any = PlainObject()

// A class is its number, its JVM name and its simple name.
external interface KClass<T> {
    val simpleName: String? get() = `Primitive::Part`(this, 2)
    val java: Class<T> get() = `Special::Identity`
}
external interface Class<T> {
    val simpleName: String get() = if (this.part(1) == null) name else `Primitive::Part`(this, 2)
    val name: String get() = `Primitive::Part`(this, 1) ?: `Primitive::Refuse`("the JVM's name of this class is not supported")
}
@Called fun <T> T.`::class`(): KClass<T> {
    val builtIn = when (this) {
        is Int -> "Int"
        is Long -> "Long"
        is Double -> "Double"
        is Char -> "Char"
        is Boolean -> "Boolean"
        is String -> "String"
        else -> return `Primitive::ClassOf`(this)
    }
    return `Primitive::Make(Shape::Class)`(builtIn, null, builtIn)
}
val <T> T.javaClass: Class<T> get() = `Primitive::ClassOf`

abstract class Enum<E : Enum<E>>(val name: String, val ordinal: Int) : Comparable<E> {
    override fun toString(): String = name
    override fun compareTo(other: E): Int = ordinal - other.ordinal
}
@Called internal fun <E : Enum<E>> `entry named`(entries: List<E>, name: String, owner: KClass<E>): E =
    entries.find { it.name == name } ?: throw IllegalArgumentException("No enum constant ${owner.java.name.replace("$", ".")}.$name")

// Lets one thread run an initialiser while the others wait. It has a cell that is set when the work is done,
// and a cell for the thread that is at work.
internal external interface Guard {
    val isDone: Boolean get() = `Operation::ReadFinal`(this.part(0), false)
}
internal fun `new guard`(): Guard = `Primitive::Make(Shape::Opaque)`(`Operation::NewCell`(`Value::Unset`), `Operation::NewCell`(null))
// It is false if the work is done, or if this thread is in the midst of it.
@Called internal fun `begins initialiser`(guard: Guard): Boolean {
    while (!guard.isDone) {
        val thread = `Operation::ThisThread`()
        if (`Operation::CompareAndSet`(guard.part(1), null, thread)) return true
        if (`Primitive::Equal`(`Operation::Read`(guard.part(1)), thread)) return false
    }
    return false
}
internal fun `end initialiser`(guard: Guard) {
    `Operation::Write`(guard.part(0), true)
    `Operation::Write`(guard.part(1), false)
}

// Delegated properties

// The reader expects this of a delegate, so that the property's type guides the delegate's type arguments.
internal interface PropertyDelegate<V>
value class KProperty<V> internal constructor(val name: String)
internal fun `property named`(name: String): KProperty<Any?> = KProperty<Any?>(name)
fun interface ReadOnlyProperty<in T, V> : PropertyDelegate<V> {
    operator fun getValue(thisRef: T, property: KProperty<*>): V
}
interface ReadWriteProperty<in T, V> : ReadOnlyProperty<T, V> {
    operator fun setValue(thisRef: T, property: KProperty<*>, value: V)
}

interface Lazy<T> : PropertyDelegate<T> {
    val value: T
    fun isInitialized(): Boolean
}
fun <T> Lazy<T>.getValue(thisRef: Any?, property: KProperty<*>): T = value
enum class LazyThreadSafetyMode { SYNCHRONIZED, PUBLICATION, NONE }
fun <T> lazy(initializer: () -> T): Lazy<T> = LockedLazy<T>(initializer)
fun <T> lazy(mode: LazyThreadSafetyMode, initializer: () -> T): Lazy<T> =
    if (mode == LazyThreadSafetyMode.SYNCHRONIZED) LockedLazy<T>(initializer) else RacingLazy<T>(initializer, mode == LazyThreadSafetyMode.PUBLICATION)
internal abstract class PrintedLazy<T> : Lazy<T> {
    override fun toString(): String = if (isInitialized()) "$value" else "Lazy value not initialized yet."
}
internal class LockedLazy<T>(private val initializer: () -> T) : PrintedLazy<T>() {
    private val guard: Guard = `new guard`()
    private val result: T
    override fun isInitialized(): Boolean = guard.isDone
    override val value: T get() {
        if (`begins initialiser`(guard)) {
            // After an exception, the next reader tries again.
            try { result = initializer() } catch (e: Throwable) { `Operation::Write`(guard.part(1), null); throw e }
            `end initialiser`(guard)
        }
        return if (guard.isDone) result else `Primitive::Refuse`("a lazy value that needs itself is not supported")
    }
}
internal class RacingLazy<T>(private val initializer: () -> T, private val keepsFirst: Boolean) : PrintedLazy<T>() {
    // Null, or a list of the value.
    private val result: AtomicReference<List<T>?> = AtomicReference<List<T>?>(null)
    override fun isInitialized(): Boolean = result.get() != null
    override val value: T get() {
        if (!isInitialized()) listOf(initializer()).let { if (keepsFirst) result.compareAndSet(null, it) else result.set(it) }
        return result.get()!![0]
    }
}

internal class Watched<V>(
    private var value: V,
    private val allows: (KProperty<*>, V, V) -> Boolean,
    private val changed: (KProperty<*>, V, V) -> Unit,
) : ReadWriteProperty<Any?, V> {
    override fun getValue(thisRef: Any?, property: KProperty<*>): V = value
    override fun setValue(thisRef: Any?, property: KProperty<*>, value: V) {
        val old = this.value
        if (!allows(property, old, value)) return
        this.value = value
        changed(property, old, value)
    }
}
internal class NotNull<V> : ReadWriteProperty<Any?, V> {
    private var value: V? = null
    override fun getValue(thisRef: Any?, property: KProperty<*>): V = value ?: error("Property ${property.name} should be initialized before get.")
    override fun setValue(thisRef: Any?, property: KProperty<*>, value: V) { this.value = value }
}
external object Delegates {
    fun <T> observable(initialValue: T, onChange: (KProperty<*>, T, T) -> Unit): ReadWriteProperty<Any?, T> =
        Watched<T>(initialValue, { _, _, _ -> true }, onChange)
    fun <T> vetoable(initialValue: T, onChange: (KProperty<*>, T, T) -> Boolean): ReadWriteProperty<Any?, T> =
        Watched<T>(initialValue, onChange, { _, _, _ -> })
    fun <T> notNull(): ReadWriteProperty<Any?, T> = NotNull<T>()
}

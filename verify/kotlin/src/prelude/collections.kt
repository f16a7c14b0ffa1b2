// The kinds of collection, and how to make and change them. Lists, arrays, ranges and pairs are the
// evaluator's own values, and each body in an interface here serves those.

interface Iterator<T> {
    operator fun hasNext(): Boolean
    operator fun next(): T
}
@Inexact interface MutableIterator<T> : Iterator<T> {
    fun remove()
}
fun <T> Iterator<T>.iterator(): Iterator<T> = `Special::Identity`
inline fun <T> Iterator<T>.forEach(operation: (T) -> Unit) { for (item in this) operation(item) }

interface Iterable<T> {
    operator fun iterator(): Iterator<T> = ListCursor<T>(this)
}
internal class ListCursor<T>(private val list: Iterable<T>) : MutableIterator<T> {
    private var index: Int = 0
    private var changes: Int = `Primitive::Changes`(list)
    private var canRemove: Boolean = false
    override fun hasNext(): Boolean = index != list.count()
    override fun next(): T {
        if (!hasNext() && changes == `Primitive::Changes`(list)) `past the end`()
        canRemove = true
        return `Primitive::At`(list, index++, changes)
    }
    override fun remove() {
        if (!canRemove) `past the end`()
        `Primitive::At`(list, --index, changes)
        `Operation::RemoveAt`(list, index)
        changes = `Primitive::Changes`(list)
        canRemove = false
    }
}
internal fun `past the end`(): Nothing =
    `Primitive::Refuse`("using an iterator where it has no element is not supported: the JVM's exception depends on its class")
inline fun <T> Iterable<T>.`for`(action: (T) -> Unit) {
    val cursor: Iterator<T>? = if (`Special::IsInstance`(this)) iterator() else null
    val changes: Int = if (`Special::IsInstance`(this)) 0 else `Primitive::Changes`(this)
    var index = 0
    while (if (`Special::IsInstance`(this)) cursor.hasNext() else index != `Primitive::Size`(this)) {
        action(if (`Special::IsInstance`(this)) cursor.next() else `Primitive::At`(this, index, changes))
        index += 1
    }
}

sealed interface Collection<T> : Iterable<T> {
    val size: Int get() = `Primitive::Size`
    final fun isEmpty(): Boolean = size == 0
    fun contains(element: T): Boolean = if (`Special::IsPlain`(element)) `Primitive::Contains`(this, element) else indexOf(element) >= 0
    final fun containsAll(elements: Collection<T>): Boolean = elements.unordered().all { contains(it) }
}
@Inexact sealed interface MutableCollection<T> : Collection<T> {
    override fun iterator(): MutableIterator<T>
    fun add(element: T): Boolean { `Operation::Push`(this, element); return true }
    fun remove(element: T): Boolean {
        if (`Special::IsPlain`(element)) return `Operation::Remove`(this, element)
        for (item in toList()) if (element == item) return `Operation::Remove`(this, item)
        return false
    }
    fun clear(): Unit = `Operation::Clear`
    final fun addAll(elements: Iterable<T>): Boolean {
        val more = elements.toList()
        if (`Special::IsInstance`(this)) return more.count { add(it) } > 0
        // Adding an empty collection counts as a change, but adding an empty range does not.
        if (more.isNotEmpty() || elements is Collection<*>) `Operation::Extend`(this, more)
        return more.isNotEmpty()
    }
    final fun removeAll(elements: Iterable<T>): Boolean = elements.unordered().let { unwanted -> removeIf { it in unwanted } }
    final fun retainAll(elements: Iterable<T>): Boolean = elements.unordered().let { wanted -> removeIf { it !in wanted } }
    final fun removeIf(filter: (T) -> Boolean): Boolean = `remove each`(this, filter)
    // These are members so that the collection's own `T` tells an element from a list of them.
    final fun plusAssign(elements: Iterable<T>) { addAll(elements) }
    final fun plusAssign(elements: Sequence<T>) { for (item in elements.toList()) add(item) }
    final fun plusAssign(element: T) { add(element) }
    final fun minusAssign(elements: Iterable<T>) { removeAll(elements) }
    final fun minusAssign(element: T) { remove(element) }
}
@Called private fun <T> `remove each`(collection: MutableCollection<T>, filter: (T) -> Boolean): Boolean {
    val (cursor, before) = collection.iterator() to collection.size
    while (cursor.hasNext()) if (filter(cursor.next())) cursor.remove()
    return collection.size != before
}
fun <T> MutableCollection<T>.removeAll(predicate: (T) -> Boolean): Boolean = removeIf(predicate)
fun <T> MutableCollection<T>.retainAll(predicate: (T) -> Boolean): Boolean = removeIf { !predicate(it) }

// The JVM's message depends on the list's class, so a program that would show it is stopped.
private fun List<Any?>.outside(index: Int): Nothing = `Primitive::Refuse`("index $index is outside this list of $size, which is not supported")
external interface List<T> : Collection<T> {
    fun get(index: Int): T = if (index >= 0 && index < size) `Primitive::At`(this, index) else outside(index)
}
external interface MutableList<T> : List<T>, MutableCollection<T> {
    fun set(index: Int, element: T): T {
        val old = get(index)
        `Operation::Put`(this, index, element)
        return old
    }
    fun add(index: Int, element: T): Unit = if (index in 0..size) `Operation::Insert`(this, index, element) else outside(index)
    fun removeAt(index: Int): T = if (index in indices) `Operation::RemoveAt`(this, index) else outside(index)
    fun removeFirst(): T = removeAt(0)
    fun removeLast(): T = removeAt(lastIndex)
    fun addFirst(element: T): Unit = `Operation::Insert`(this, 0, element)
    fun addLast(element: T): Unit = `Operation::Push`
}
fun <T> MutableList<T>.removeFirstOrNull(): T? = if (isEmpty()) null else removeAt(0)
fun <T> MutableList<T>.removeLastOrNull(): T? = if (isEmpty()) null else removeAt(lastIndex)
typealias ArrayList<T> = MutableList<T>
external interface ArrayDeque<T> : MutableList<T> {
    private fun checkNotEmpty() { if (isEmpty()) throw NoSuchElementException("ArrayDeque is empty.") }
    fun first(): T { checkNotEmpty(); return get(0) }
    fun last(): T { checkNotEmpty(); return get(lastIndex) }
    fun removeFirst(): T { checkNotEmpty(); return removeAt(0) }
    fun removeLast(): T { checkNotEmpty(); return removeAt(lastIndex) }
}

fun <T> listOf(vararg elements: T): List<T> = `Primitive::Reshape(Shape::List)`
fun <T> listOfNotNull(vararg elements: T?): List<T> = elements.filterNotNull()
fun <T> emptyList(): List<T> = `Primitive::Make(Shape::List)`
fun <T> mutableListOf(vararg elements: T): MutableList<T> = elements.toMutableList()
fun <T> arrayListOf(vararg elements: T): MutableList<T> = elements.toMutableList()
fun <T> ArrayList(initialCapacity: Int = 0): MutableList<T> = mutableListOf<T>()
fun <T> ArrayList(elements: Collection<T>): MutableList<T> = elements.toMutableList()
fun <T> ArrayDeque(initialCapacity: Int = 0): ArrayDeque<T> = mutableListOf<T>()
fun <T> ArrayDeque(elements: Collection<T>): ArrayDeque<T> = elements.toMutableList()
inline fun <T> List(size: Int, init: (Int) -> T): List<T> {
    require(size >= 0) { "Illegal Capacity: $size" }
    var list = emptyList<T>()
    repeat(size) { `Special::Append`(list, init(it)) }
    return list
}
inline fun <T> MutableList(size: Int, init: (Int) -> T): MutableList<T> = List(size) { init(it) }.toMutableList()
inline fun <T> buildList(builderAction: MutableList<T>.() -> Unit): List<T> = mutableListOf<T>().also { builderAction(it) }.toList()
fun <T> Iterable<T>.toList(): List<T> = if (`Special::IsInstance`(this)) `rest of`(iterator()) else `Primitive::Reshape(Shape::List)`(this)
@Called internal fun <T> `rest of`(cursor: Iterator<T>): List<T> {
    var list = emptyList<T>()
    for (item in cursor) `Special::Append`(list, item)
    return list
}
fun <T> Iterable<T>.toMutableList(): MutableList<T> = `Primitive::MutableList`(`Operation::NewCell`(toList()))

// An array counts as a list here, so that they share their functions.
external interface Array<T> : List<T> {
    private fun checkIndex(index: Int) {
        if (index < 0 || index >= size) throw ArrayIndexOutOfBoundsException("Index $index out of bounds for length $size")
    }
    fun get(index: Int): T { checkIndex(index); return `Primitive::At`(this, index) }
    fun set(index: Int, value: T) { checkIndex(index); `Operation::Put`(this, index, value) }
}
external interface IntArray : Array<Int>
external interface LongArray : Array<Long>
external interface DoubleArray : Array<Double>
external interface BooleanArray : Array<Boolean>
external interface CharArray : Array<Char>
fun <T> Collection<T>.toTypedArray(): Array<T> = `Primitive::Array`(`Operation::NewCell`(`Primitive::Reshape(Shape::Array)`(toList())))
fun Collection<Int>.toIntArray(): IntArray = toTypedArray()
fun Collection<Long>.toLongArray(): LongArray = toTypedArray()
fun <T> arrayOf(vararg elements: T): Array<T> = elements.toTypedArray()
fun <T> emptyArray(): Array<T> = `Primitive::Make(Shape::Array)`
fun <T> arrayOfNulls(size: Int): Array<T?> = Array<T?>(size) { null }
fun intArrayOf(vararg elements: Int): IntArray = elements.toTypedArray()
fun longArrayOf(vararg elements: Long): LongArray = elements.toTypedArray()
fun doubleArrayOf(vararg elements: Double): DoubleArray = elements.toTypedArray()
inline fun <T> Array(size: Int, init: (Int) -> T): Array<T> {
    if (size < 0) `Primitive::Refuse`("an array of negative size is not supported")
    return List(size) { init(it) }.toTypedArray()
}
inline fun IntArray(size: Int, init: (Int) -> Int = { 0 }): IntArray = Array(size) { init(it) }
inline fun LongArray(size: Int, init: (Int) -> Long = { 0L }): LongArray = Array(size) { init(it) }
inline fun DoubleArray(size: Int, init: (Int) -> Double = { 0.0 }): DoubleArray = Array(size) { init(it) }
inline fun BooleanArray(size: Int, init: (Int) -> Boolean = { false }): BooleanArray = Array(size) { init(it) }
fun <T> Array<T>.contentToString(): String = "${toList()}"
fun <T> Array<T>.contentEquals(other: Array<T>): Boolean = toList() == other.toList()
fun <T> Array<T>.copyOf(): Array<T> = toTypedArray()
fun <T> Array<T>.fill(element: T) { for (index in indices) set(index, element) }

external interface IntProgression : Iterable<Int> {
    val first: Int get() = `Primitive::Part`(this, 0)
    val last: Int get() = `Primitive::Part`(this, 1)
    val step: Int get() = `Primitive::Part`(this, 2) ?: 1
    fun isEmpty(): Boolean = count() == 0
}
external interface IntRange : IntProgression
external interface LongRange : Iterable<Long> {
    val first: Long get() = `Primitive::Part`(this, 0)
    val last: Long get() = `Primitive::Part`(this, 1)
}
fun Int.rangeTo(other: Int): IntRange = `Primitive::Make(Shape::Range)`
fun Int.rangeTo(other: Long): LongRange = `Primitive::Make(Shape::Range)`(toLong(), other)
fun Long.rangeTo(other: Number): LongRange = `Primitive::Make(Shape::Range)`(this, other.toLong())
fun Int.until(to: Int): IntRange = if (to == Int.MIN_VALUE) 1..0 else this..to - 1
fun Number.until(to: Number): LongRange = if (to.toLong() == Long.MIN_VALUE) 1L..0L else toLong()..to.toLong() - 1
fun Int.rangeUntil(other: Int): IntRange = this until other
fun Int.rangeUntil(other: Long): LongRange = this until other
fun Long.rangeUntil(other: Number): LongRange = this until other
fun Int.downTo(to: Int): IntProgression = `Primitive::Make(Shape::Range)`(this, to, -1)
fun IntProgression.reversed(): IntProgression = `Primitive::Make(Shape::Range)`(last, first, -step)
fun IntProgression.step(step: Int): IntProgression {
    require(step > 0) { "Step must be positive, was: $step." }
    val by = if (this.step > 0) step else -step
    return `Primitive::Make(Shape::Range)`(first, if (count() == 0) last else (last - (last.toLong() - first) % by).toInt(), by)
}
fun Int.coerceIn(range: IntRange): Int = if (range.isEmpty()) `Primitive::Refuse`("coercing to an empty range is not supported") else coerceIn(range.first, range.last)

// The ranges that the evaluator does not have.
@Inexact class ClosedRange<T> internal constructor(val start: T, val endInclusive: T) {
    operator fun contains(value: T): Boolean = value >= start && value <= endInclusive
    override fun toString(): String = "$start..$endInclusive"
    override fun equals(other: Any?): Boolean = `Primitive::Refuse`("comparing such a range is not supported")
}
class CharRange internal constructor(val first: Char, val last: Char) : Iterable<Char> {
    operator fun contains(value: Char): Boolean = value >= first && value <= last
    override fun iterator(): Iterator<Char> = (first.code..last.code).map { it.toChar() }.iterator()
    override fun toString(): String = "$first..$last"
    override fun equals(other: Any?): Boolean = other is CharRange && toList() == other.toList()
}
fun Char.rangeTo(other: Char): CharRange = CharRange(this, other)
fun Char.until(to: Char): CharRange = this..to - 1
fun Double.rangeTo(that: Double): ClosedRange<Double> = ClosedRange(this, that)
fun Duration.rangeTo(that: Duration): ClosedRange<Duration> = ClosedRange(this, that)
fun String.rangeTo(that: String): ClosedRange<String> = ClosedRange(this, that)

external interface Pair<A, B> {
    val first: A get() = `Primitive::Part`(this, 0)
    val second: B get() = `Primitive::Part`(this, 1)
    fun component1(): A = first
    fun component2(): B = second
}
fun <A, B> Pair(first: A, second: B): Pair<A, B> = `Primitive::Make(Shape::Pair)`
fun <A, B> A.to(that: B): Pair<A, B> = `Primitive::Make(Shape::Pair)`
data class Triple<A, B, C>(val first: A, val second: B, val third: C) {
    override fun toString(): String = "($first, $second, $third)"
}
data class IndexedValue<T>(val index: Int, val value: T)

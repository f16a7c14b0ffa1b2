// Lists, arrays, ranges and pairs.

interface Iterable<T>
interface Collection<T> : Iterable<T> {
    val size: Int get() = `Primitive::Size`
    fun isEmpty(): Boolean = size == 0
}
interface List<T> : Collection<T> {
    // The JVM's message depends on the list's class, so a program that would show it is stopped.
    fun get(index: Int): T =
        if (index >= 0 && index < size) `Primitive::At`(this, index)
        else `Primitive::Refuse`("index $index is outside this list of $size, which is not supported")
}
interface MutableList<T> : List<T> {
    fun add(element: T): Boolean { `Operation::Push`(this, element); return true }
    fun remove(element: T): Boolean = `Operation::Remove`
    fun clear(): Unit = `Operation::Clear`
    fun addAll(elements: Iterable<T>): Boolean {
        val more = elements.toList()
        // Adding an empty collection counts as a change, but adding an empty range does not.
        if (more.isNotEmpty() || elements is List<*>) `Operation::Extend`(this, more)
        return more.isNotEmpty()
    }
    fun set(index: Int, element: T): T {
        val old = get(index)
        `Operation::Put`(this, index, element)
        return old
    }
    // These are members so that the list's own `T` tells an element from a list of them.
    fun plusAssign(elements: Iterable<T>) { addAll(elements) }
    fun plusAssign(elements: Sequence<T>) { for (item in elements.toList()) add(item) }
    fun plusAssign(element: T) { add(element) }
    fun minusAssign(elements: Iterable<T>) {
        val unwanted = elements.toList()
        for (item in toList()) if (item in unwanted) remove(item)
    }
    fun minusAssign(element: T) { remove(element) }
}
interface Array<T> : List<T>

fun <T> listOf(vararg elements: T): List<T> = `Primitive::Reshape(Shape::List)`
fun <T> emptyList(): List<T> = `Primitive::Make(Shape::List)`
fun <T> mutableListOf(vararg elements: T): MutableList<T> = elements.toMutableList()
fun <T> arrayListOf(vararg elements: T): MutableList<T> = elements.toMutableList()
fun <T> ArrayList(): MutableList<T> = mutableListOf<T>()
fun <T> arrayOf(vararg elements: T): Array<T> = `Special::Identity`
fun <T> emptyArray(): Array<T> = `Primitive::Make(Shape::Array)`
inline fun <T> List(size: Int, init: (Int) -> T): List<T> {
    require(size >= 0) { "Illegal Capacity: $size" }
    var list = emptyList<T>()
    repeat(size) { `Special::Append`(list, init(it)) }
    return list
}
inline fun <T> MutableList(size: Int, init: (Int) -> T): MutableList<T> = List(size) { init(it) }.toMutableList()
fun <T> Iterable<T>.toList(): List<T> = `Primitive::Reshape(Shape::List)`
fun <T> Iterable<T>.toMutableList(): MutableList<T> = `Primitive::MutableList`(`Operation::NewCell`(toList()))
fun <T> Collection<T>.toTypedArray(): Array<T> = `Primitive::Reshape(Shape::Array)`
fun <T> Array<T>.contentToString(): String = "${toList()}"

inline fun <T> Iterable<T>.`for`(action: (T) -> Unit) {
    val changes: Int = `Primitive::Changes`(this)
    var index = 0
    while (index != count()) {
        action(`Primitive::At`(this, index, changes))
        index += 1
    }
}
inline fun <T> Iterable<T>.forEach(action: (T) -> Unit) { for (item in this) action(item) }
inline fun <T> Iterable<T>.forEachIndexed(action: (Int, T) -> Unit) {
    var index = 0
    for (item in this) action(index++, item)
}
inline fun <T> MutableList<T>.onEach(action: (T) -> Unit): MutableList<T> { for (item in this) action(item); return this }
inline fun <T> Array<T>.onEach(action: (T) -> Unit): Array<T> { for (item in this) action(item); return this }
inline fun <T> List<T>.onEach(action: (T) -> Unit): List<T> { for (item in this) action(item); return this }
inline fun <T, R> Iterable<T>.map(transform: (T) -> R): List<R> {
    var list = emptyList<R>()
    for (item in this) `Special::Append`(list, transform(item))
    return list
}
inline fun <T, R> Iterable<T>.mapIndexed(transform: (Int, T) -> R): List<R> {
    var index = 0
    return map { transform(index++, it) }
}
inline fun <T, R> Iterable<T>.mapNotNull(transform: (T) -> R?): List<R> = map { transform(it) }.filterNotNull()
inline fun <T> Iterable<T>.filter(predicate: (T) -> Boolean): List<T> {
    var list = emptyList<T>()
    for (item in this) if (predicate(item)) `Special::Append`(list, item)
    return list
}
inline fun <T> Iterable<T>.filterNot(predicate: (T) -> Boolean): List<T> = filter { !predicate(it) }
fun <T> Iterable<T?>.filterNotNull(): List<T> = filter { it != null }
inline fun <T, R> Iterable<T>.fold(initial: R, operation: (R, T) -> R): R {
    var folded = initial
    for (item in this) folded = operation(folded, item)
    return folded
}
fun Iterable<Int>.sum(): Int = fold(0) { sum, item -> `Primitive::Add`(sum, item) }
fun Iterable<Long>.sum(): Long = fold(0L) { sum, item -> `Primitive::Add`(sum, item) }
inline fun <T, R : Number> Iterable<T>.sumOf(selector: (T) -> R): R = fold(0) { sum, item -> `Primitive::Add`(sum, selector(item)) }.let { val sum: R = it; sum }
fun <T> Iterable<T>.count(): Int = `Primitive::Size`
inline fun <T> Iterable<T>.count(predicate: (T) -> Boolean): Int = filter { predicate(it) }.size
inline fun <T> Iterable<T>.any(predicate: (T) -> Boolean): Boolean {
    for (item in this) if (predicate(item)) return true
    return false
}
inline fun <T> Iterable<T>.all(predicate: (T) -> Boolean): Boolean = !any { !predicate(it) }
inline fun <T> Iterable<T>.none(predicate: (T) -> Boolean): Boolean = !any { predicate(it) }
fun <T> Iterable<T>.contains(element: T): Boolean = `Primitive::Contains`
fun <T> Collection<T>.isNotEmpty(): Boolean = size > 0
val <T> Collection<T>.indices: IntRange get() = 0 until size
val <T> List<T>.lastIndex: Int get() = size - 1

fun <T> List<T>.getOrNull(index: Int): T? = if (index >= 0 && index < size) `Primitive::At`(this, index) else null
fun <T> List<T>.firstOrNull(): T? = getOrNull(0)
fun <T> List<T>.lastOrNull(): T? = getOrNull(lastIndex)
fun <T> Array<T>.first(): T = if (isEmpty()) throw NoSuchElementException("Array is empty.") else get(0)
fun <T> List<T>.first(): T = if (isEmpty()) throw NoSuchElementException("List is empty.") else get(0)
fun <T> Array<T>.last(): T = if (isEmpty()) throw NoSuchElementException("Array is empty.") else get(lastIndex)
fun <T> List<T>.last(): T = if (isEmpty()) throw NoSuchElementException("List is empty.") else get(lastIndex)
inline fun <T> Iterable<T>.firstOrNull(predicate: (T) -> Boolean): T? {
    for (item in this) if (predicate(item)) return item
    return null
}
inline fun <T> Iterable<T>.find(predicate: (T) -> Boolean): T? = firstOrNull { predicate(it) }
fun <T> Array<T>.plus(elements: Collection<T>): Array<T> = `Primitive::Reshape(Shape::Array)`(`Primitive::Concatenate`(this, elements))
fun <T> Array<T>.plus(element: T): Array<T> = `Primitive::Reshape(Shape::Array)`(`Primitive::Concatenate`(this, `Primitive::Make(Shape::List)`(element)))
fun <T> Iterable<T>.plus(elements: Iterable<T>): List<T> = `Primitive::Concatenate`
fun <T> Iterable<T>.plus(elements: Sequence<T>): List<T> = `Primitive::Concatenate`(this, elements.toList())
fun <T> Iterable<T>.plus(element: T): List<T> = `Primitive::Concatenate`(this, `Primitive::Make(Shape::List)`(element))
fun <T> Iterable<T>.sorted(): List<T> = `Primitive::Sorted`
fun <T> List<T>.reversed(): List<T> = List(size) { get(lastIndex - it) }
fun <T> Iterable<T>.take(n: Int): List<T> = slice(n) { it < n }
fun <T> Iterable<T>.drop(n: Int): List<T> = slice(n) { it >= n }
private inline fun <T> Iterable<T>.slice(n: Int, keeps: (Int) -> Boolean): List<T> {
    require(n >= 0) { "Requested element count $n is less than zero." }
    var index = 0
    return filter { keeps(index++) }
}
fun <T> Iterable<T>.joinToString(separator: String = ", ", prefix: String = "", postfix: String = ""): String =
    "$prefix${`Primitive::JoinTexts`(map { "$it" }, separator)}$postfix"
fun <T> Iterable<T>.joinToString(separator: String = ", ", prefix: String = "", postfix: String = "", transform: (T) -> Any): String =
    map { transform(it) }.joinToString(separator, prefix, postfix)

interface IntProgression : Iterable<Int>
interface IntRange : IntProgression
interface LongRange : Iterable<Long>
fun Int.rangeTo(other: Int): IntRange = `Primitive::Make(Shape::Range)`
fun Number.rangeTo(other: Long): LongRange = `Primitive::Make(Shape::Range)`(toLong(), other)
fun Long.rangeTo(other: Int): LongRange = `Primitive::Make(Shape::Range)`(this, other.toLong())
fun Int.until(to: Int): IntRange = if (to == Int.MIN_VALUE) 1..0 else this..to - 1
fun Number.until(to: Number): LongRange = if (to.toLong() == Long.MIN_VALUE) 1L..0L else toLong()..to.toLong() - 1
fun Int.downTo(to: Int): IntProgression = `Primitive::Make(Shape::Range)`(this, to, -1)
fun IntProgression.step(step: Int): IntProgression {
    require(step > 0) { "Step must be positive, was: $step." }
    val first: Int = `Primitive::Part`(this, 0)
    val last: Int = `Primitive::Part`(this, 1)
    val by = if ((`Primitive::Part`(this, 2) ?: 1) > 0) step else -step
    return `Primitive::Make(Shape::Range)`(first, if (count() == 0) last else (last - (last.toLong() - first) % by).toInt(), by)
}

interface Pair<A, B> {
    val first: A get() = `Primitive::Part`(this, 0)
    val second: B get() = `Primitive::Part`(this, 1)
    fun component1(): A = first
    fun component2(): B = second
}
fun <A, B> Pair(first: A, second: B): Pair<A, B> = `Primitive::Make(Shape::Pair)`
fun <A, B> A.to(that: B): Pair<A, B> = `Primitive::Make(Shape::Pair)`
fun <T> List<T>.component1(): T = get(0)
fun <T> List<T>.component2(): T = get(1)
fun <T> List<T>.component3(): T = get(2)
fun <T> List<T>.component4(): T = get(3)
fun <T> List<T>.component5(): T = get(4)

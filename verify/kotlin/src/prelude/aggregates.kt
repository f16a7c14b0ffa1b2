// Functions that make one value of a collection.

// Its elements, for a question that their order cannot change. So it also serves a `HashSet`.
internal fun <T> Iterable<T>.unordered(): List<T> =
    if (`Special::IsInstance`(this)) (if (this is MapView<*, *, T>) inAnyOrder() else toList()) else toList()

fun <T> Iterable<T>.count(): Int = if (`Special::IsInstance`(this)) unordered().size else `Primitive::Size`(this)
inline fun <T> Iterable<T>.count(predicate: (T) -> Boolean): Int = filter { predicate(it) }.size
fun <T> Iterable<T>.any(): Boolean = if (this is Collection<*>) size > 0 else any { true }
fun <T> Iterable<T>.none(): Boolean = !any()
inline fun <T> Iterable<T>.any(predicate: (T) -> Boolean): Boolean {
    for (item in this) if (predicate(item)) return true
    return false
}
inline fun <T> Iterable<T>.all(predicate: (T) -> Boolean): Boolean = !any { !predicate(it) }
inline fun <T> Iterable<T>.none(predicate: (T) -> Boolean): Boolean = !any { predicate(it) }

inline fun <T, R> Iterable<T>.fold(initial: R, operation: (R, T) -> R): R {
    var folded = initial
    for (item in this) folded = operation(folded, item)
    return folded
}
inline fun <T, R> Iterable<T>.foldIndexed(initial: R, operation: (Int, R, T) -> R): R {
    var index = 0
    return fold<T, R>(initial) { folded, item -> operation(index++, folded, item) }
}
inline fun <T, R> Iterable<T>.runningFold(initial: R, operation: (R, T) -> R): List<R> {
    var list = listOf<R>(initial)
    for (item in this) `Special::Append`(list, operation(list[list.lastIndex], item))
    return list
}
inline fun <T, R> Iterable<T>.scan(initial: R, operation: (R, T) -> R): List<R> = runningFold<T, R>(initial) { folded, item -> operation(folded, item) }
inline fun <T> Iterable<T>.reduce(operation: (T, T) -> T): T {
    val cursor = iterator()
    if (!cursor.hasNext()) throw UnsupportedOperationException("Empty ${kind("collection").lowercase()} can't be reduced.")
    var reduced = cursor.next()
    for (item in cursor) reduced = operation(reduced, item)
    return reduced
}

private fun <T> Iterable<T>.inAnyOrder(): Iterable<T> = if (`Special::IsInstance`(this)) unordered() else this
fun Iterable<Int>.sum(): Int = inAnyOrder().sumOf { it }
fun Iterable<Long>.sum(): Long = inAnyOrder().sumOf { it }
fun Iterable<Double>.sum(): Double = sumOf { it }
inline fun <T, R : Number> Iterable<T>.sumOf(selector: (T) -> R): R {
    var sum: R = `Special::Zero`<R>()
    for (item in this) sum = `Primitive::Add`(sum, selector(item))
    return sum
}
fun Iterable<Number>.average(): Double = toList().let { all -> all.sumOf { it.toDouble() } / all.size }

// The first element whose key no other beats, as a list of it or of none. A lone element's key is not asked for.
private inline fun <T> Iterable<T>.best(sign: Int, selector: (T) -> Any?): List<T> {
    val all = toList()
    if (all.size < 2) return all
    var best = 0
    var bestKey: Any? = null
    all.forEachIndexed { index, item ->
        val key = selector(item)
        if (index == 0 || `compare any`(bestKey, key).let { if (sign > 0) it < 0 else it > 0 }) { best = index; bestKey = key }
    }
    return listOf<T>(all[best])
}
@Called private fun <T> Iterable<T>.extreme(sign: Int): List<T> = unordered().let { if (`Special::IsPlain`(it)) it else this }.best(sign) { it }
private fun <T> List<T>.orThrow(): T = if (isEmpty()) throw NoSuchElementException() else get(0)
fun <T> Iterable<T>.maxOrNull(): T? = extreme(1).firstOrNull()
fun <T> Iterable<T>.minOrNull(): T? = extreme(-1).firstOrNull()
fun <T> Iterable<T>.max(): T = extreme(1).orThrow()
fun <T> Iterable<T>.min(): T = extreme(-1).orThrow()
inline fun <T> Iterable<T>.maxByOrNull(selector: (T) -> Any?): T? = best(1) { selector(it) }.firstOrNull()
inline fun <T> Iterable<T>.minByOrNull(selector: (T) -> Any?): T? = best(-1) { selector(it) }.firstOrNull()
inline fun <T> Iterable<T>.maxBy(selector: (T) -> Any?): T = best(1) { selector(it) }.orThrow()
inline fun <T> Iterable<T>.minBy(selector: (T) -> Any?): T = best(-1) { selector(it) }.orThrow()
inline fun <T, R> Iterable<T>.maxOfOrNull(selector: (T) -> R): R? = map { selector(it) }.maxOrNull()
inline fun <T, R> Iterable<T>.minOfOrNull(selector: (T) -> R): R? = map { selector(it) }.minOrNull()
inline fun <T, R> Iterable<T>.maxOf(selector: (T) -> R): R = map { selector(it) }.max()
inline fun <T, R> Iterable<T>.minOf(selector: (T) -> R): R = map { selector(it) }.min()

fun <T> Iterable<T>.joinToString(separator: String = ", ", prefix: String = "", postfix: String = ""): String {
    val joined: String = `Primitive::JoinTexts`(map { "$it" }, separator)
    return "$prefix$joined$postfix"
}
fun <T> Iterable<T>.joinToString(separator: String = ", ", prefix: String = "", postfix: String = "", transform: (T) -> Any): String =
    map { transform(it) }.joinToString(separator, prefix, postfix)

inline fun <T, K, V> Iterable<T>.associate(transform: (T) -> Pair<K, V>): Map<K, V> =
    mutableMapOf<K, V>().also { map -> for (item in this) transform(item).let { map.put(it.first, it.second) } }
inline fun <T, K> Iterable<T>.associateBy(keySelector: (T) -> K): Map<K, T> = associate<T, K, T> { keySelector(it) to it }
inline fun <T, K, V> Iterable<T>.associateBy(keySelector: (T) -> K, valueTransform: (T) -> V): Map<K, V> =
    associate<T, K, V> { keySelector(it) to valueTransform(it) }
inline fun <K, V> Iterable<K>.associateWith(valueSelector: (K) -> V): Map<K, V> = associate<K, K, V> { it to valueSelector(it) }
inline fun <T, K> Iterable<T>.groupBy(keySelector: (T) -> K): Map<K, List<T>> = groupBy<T, K, T>({ keySelector(it) }, { it })
inline fun <T, K, V> Iterable<T>.groupBy(keySelector: (T) -> K, valueTransform: (T) -> V): Map<K, List<V>> {
    val groups = mutableMapOf<K, MutableList<V>>()
    for (item in this) groups.getOrPut(keySelector(item)) { mutableListOf<V>() }.add(valueTransform(item))
    return groups
}
@Inexact class Grouping<T, K> internal constructor(private val source: Iterable<T>, private val keySelector: (T) -> K) {
    fun eachCount(): Map<K, Int> = source.groupBy(keySelector).mapValues { it.value.size }
}
fun <T, K> Iterable<T>.groupingBy(keySelector: (T) -> K): Grouping<T, K> = Grouping<T, K>(this, keySelector)

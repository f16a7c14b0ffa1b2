// Functions that take elements from a collection, or make a list of it.

fun <T> Collection<T>.isNotEmpty(): Boolean = size > 0
fun <T> Collection<T>?.isNullOrEmpty(): Boolean = this == null || isEmpty()
fun <T> List<T>?.orEmpty(): List<T> = this ?: emptyList<T>()
inline fun <T> List<T>.ifEmpty(defaultValue: () -> List<T>): List<T> = if (isEmpty()) defaultValue() else this
val <T> Collection<T>.indices: IntRange get() = 0 until size
val <T> List<T>.lastIndex: Int get() = size - 1
fun <T> List<T>.component1(): T = get(0)
fun <T> List<T>.component2(): T = get(1)
fun <T> List<T>.component3(): T = get(2)
fun <T> List<T>.component4(): T = get(3)
fun <T> List<T>.component5(): T = get(4)

fun <T> List<T>.getOrNull(index: Int): T? = if (index >= 0 && index < size) `Primitive::At`(this, index) else null
inline fun <T> List<T>.getOrElse(index: Int, defaultValue: (Int) -> T): T = if (index in indices) get(index) else defaultValue(index)
fun <T> Iterable<T>.elementAt(index: Int): T = toList()[index]
fun <T> List<T>.firstOrNull(): T? = getOrNull(0)
fun <T> Iterable<T>.firstOrNull(): T? = firstOrNull { true }
fun <T> List<T>.lastOrNull(): T? = getOrNull(lastIndex)
fun <T> Iterable<T>.lastOrNull(): T? = toList().lastOrNull()
fun <T> Iterable<T>.singleOrNull(): T? = unordered().let { if (it.size == 1) it[0] else null }
// What Kotlin's messages call it.
private fun Iterable<Any?>.kind(otherwise: String): String = if (`Primitive::Is(Test::Shape(Shape::Array))`(this)) "Array" else otherwise
private fun Iterable<Any?>.kind(): String = if (this is List<*>) "List" else kind("Collection")
internal fun List<Any?>.checkNotEmpty(source: Iterable<Any?>, kind: String) { if (isEmpty()) throw NoSuchElementException("${source.kind(kind)} is empty.") }
fun <T> List<T>.first(): T { checkNotEmpty(this, "List"); return get(0) }
fun <T> List<T>.last(): T { checkNotEmpty(this, "List"); return get(lastIndex) }
fun IntProgression.first(): Int = if (isEmpty()) throw NoSuchElementException("Progression $this is empty.") else first
fun IntProgression.last(): Int = if (isEmpty()) throw NoSuchElementException("Progression $this is empty.") else last
fun <T> Iterable<T>.first(): T {
    for (item in this) return item
    throw NoSuchElementException("${kind()} is empty.")
}
fun <T> Iterable<T>.last(): T = toList().let { it.checkNotEmpty(this, kind()); it[it.lastIndex] }
fun <T> Iterable<T>.single(): T {
    val all = unordered()
    all.checkNotEmpty(this, kind())
    require(all.size == 1) { "${kind()} has more than one element." }
    return all[0]
}
private fun Iterable<Any?>.lacksMatch(kind: String): Nothing = throw NoSuchElementException("${kind(kind)} contains no element matching the predicate.")
inline fun <T> Iterable<T>.firstOrNull(predicate: (T) -> Boolean): T? {
    for (item in this) if (predicate(item)) return item
    return null
}
inline fun <T> Iterable<T>.first(predicate: (T) -> Boolean): T {
    for (item in this) if (predicate(item)) return item
    lacksMatch("Collection")
}
inline fun <T> Iterable<T>.find(predicate: (T) -> Boolean): T? = firstOrNull { predicate(it) }
inline fun <T> List<T>.lastOrNull(predicate: (T) -> Boolean): T? = getOrNull(indexOfLast { predicate(it) })
inline fun <T> List<T>.findLast(predicate: (T) -> Boolean): T? = lastOrNull { predicate(it) }
inline fun <T> List<T>.last(predicate: (T) -> Boolean): T = indexOfLast { predicate(it) }.let { if (it < 0) lacksMatch("List") else get(it) }
inline fun <T> Iterable<T>.single(predicate: (T) -> Boolean): T {
    var found = emptyList<T>()
    for (item in this) if (predicate(item)) {
        require(found.isEmpty()) { "${kind("Collection")} contains more than one matching element." }
        `Special::Append`(found, item)
    }
    return if (found.isEmpty()) lacksMatch("Collection") else found[0]
}
inline fun <T, R> Iterable<T>.firstNotNullOfOrNull(transform: (T) -> R?): R? {
    for (item in this) transform(item)?.let { return it }
    return null
}
inline fun <T> Iterable<T>.indexOfFirst(predicate: (T) -> Boolean): Int {
    forEachIndexed { index, item -> if (predicate(item)) return index }
    return -1
}
inline fun <T> List<T>.indexOfLast(predicate: (T) -> Boolean): Int = (lastIndex downTo 0).firstOrNull { predicate(get(it)) } ?: -1
fun <T> Iterable<T>.indexOf(element: T): Int = toList().indexOfFirst { element == it }
fun <T> List<T>.lastIndexOf(element: T): Int = indexOfLast { element == it }
fun <T> Iterable<T>.contains(element: T): Boolean = when {
    `Special::IsPlain`(this) && `Special::IsPlain`(element) -> `Primitive::Contains`(this, element)
    else -> `has element`(this, element)
}
fun IntProgression.contains(value: Number?): Boolean = `Primitive::Contains`
fun LongRange.contains(value: Number?): Boolean = `Primitive::Contains`
@Called private fun `has element`(all: Iterable<Any?>, element: Any?): Boolean = if (all is Collection<Any?>) all.contains(element) else all.any { element == it }

inline fun <T> Iterable<T>.forEach(action: (T) -> Unit) { for (item in this) action(item) }
inline fun <T> Iterable<T>.forEachIndexed(action: (Int, T) -> Unit) {
    var index = 0
    for (item in this) action(index++, item)
}
inline fun <T> MutableList<T>.onEach(action: (T) -> Unit): MutableList<T> { for (item in this) action(item); return this }
inline fun <T> Array<T>.onEach(action: (T) -> Unit): Array<T> { for (item in this) action(item); return this }
inline fun <T> List<T>.onEach(action: (T) -> Unit): List<T> { for (item in this) action(item); return this }
fun <T> Iterable<T>.withIndex(): Iterable<IndexedValue<T>> = asSequence().withIndex().asIterable()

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
inline fun <T, R> Iterable<T>.flatMap(transform: (T) -> Iterable<R>): List<R> {
    var list = emptyList<R>()
    for (item in this) for (part in transform(item)) `Special::Append`(list, part)
    return list
}
fun <T> Iterable<Iterable<T>>.flatten(): List<T> = flatMap<Iterable<T>, T> { it }
inline fun <T> Iterable<T>.filter(predicate: (T) -> Boolean): List<T> {
    var list = emptyList<T>()
    for (item in this) if (predicate(item)) `Special::Append`(list, item)
    return list
}
inline fun <T> Iterable<T>.filterNot(predicate: (T) -> Boolean): List<T> = filter { !predicate(it) }
inline fun <T> Iterable<T>.filterIndexed(predicate: (Int, T) -> Boolean): List<T> {
    var index = 0
    return filter { predicate(index++, it) }
}
fun <T> Iterable<T?>.filterNotNull(): List<T> = filter { it != null }
inline fun <reified R> Iterable<Any?>.filterIsInstance(): List<R> = filter { it is R }
inline fun <T> Iterable<T>.partition(predicate: (T) -> Boolean): Pair<List<T>, List<T>> {
    var others = emptyList<T>()
    return filter { item -> predicate(item).also { if (!it) `Special::Append`(others, item) } } to others
}
fun <T> Iterable<T>.distinct(): List<T> = toSet().toList()
inline fun <T, K> Iterable<T>.distinctBy(selector: (T) -> K): List<T> = mutableSetOf<K>().let { seen -> filter { seen.add(selector(it)) } }

private fun checkCount(n: Int): Unit = require(n >= 0) { "Requested element count $n is less than zero." }
fun <T> Iterable<T>.take(n: Int): List<T> {
    checkCount(n)
    var list = emptyList<T>()
    if (n > 0) for (item in this) {
        `Special::Append`(list, item)
        if (list.size == n) break
    }
    return list
}
fun <T> Iterable<T>.drop(n: Int): List<T> { checkCount(n); return filterIndexed { index, _ -> index >= n } }
fun <T> List<T>.takeLast(n: Int): List<T> { checkCount(n); return drop(maxOf(0, size - n)) }
fun <T> List<T>.dropLast(n: Int): List<T> { checkCount(n); return take(maxOf(0, size - n)) }
inline fun <T> Iterable<T>.takeWhile(predicate: (T) -> Boolean): List<T> {
    var list = emptyList<T>()
    for (item in this) if (predicate(item)) `Special::Append`(list, item) else break
    return list
}
inline fun <T> Iterable<T>.dropWhile(predicate: (T) -> Boolean): List<T> {
    var drops = true
    return filter { drops = drops && predicate(it); !drops }
}
fun <T> List<T>.slice(indices: Iterable<Int>): List<T> = indices.map { get(it) }
// In Kotlin it is a view, which only matters for a list that can change.
fun <T> List<T>.subList(fromIndex: Int, toIndex: Int): List<T> {
    if (isMutableList() || fromIndex > toIndex || fromIndex < 0 || toIndex > size) {
        `Primitive::Refuse`("`subList` of a mutable list, or out of bounds, is not supported")
    }
    return slice(fromIndex until toIndex)
}
@Called fun <T> Iterable<T>.windowed(size: Int, step: Int = 1, partialWindows: Boolean = false): List<List<T>> {
    require(size > 0 && step > 0) { if (size == step) "size $size must be greater than zero." else "Both size $size and step $step must be greater than zero." }
    val all = toList()
    val windows = (all.indices step step).map { all.slice(it until it + minOf(size, all.size - it)) }
    return windows.filter { partialWindows || it.size == size }
}
fun <T> Iterable<T>.chunked(size: Int): List<List<T>> = windowed(size, size, true)

fun <T, R> Iterable<T>.zip(other: Iterable<R>): List<Pair<T, R>> = zip(other) { a, b -> a to b }
inline fun <T, R, V> Iterable<T>.zip(other: Iterable<R>, transform: (T, R) -> V): List<V> {
    val (left, right) = iterator() to other.iterator()
    var list = emptyList<V>()
    while (left.hasNext() && right.hasNext()) `Special::Append`(list, transform(left.next(), right.next()))
    return list
}
fun <T> Iterable<T>.zipWithNext(): List<Pair<T, T>> = zipWithNext { a, b -> a to b }
inline fun <T, R> Iterable<T>.zipWithNext(transform: (T, T) -> R): List<R> = toList().let { it.zip(it.drop(1)) { a, b -> transform(a, b) } }
fun <T, R> Iterable<Pair<T, R>>.unzip(): Pair<List<T>, List<R>> = toList().let { all -> all.map { it.first } to all.map { it.second } }

private fun <T> Iterable<T>.listed(): Iterable<T> = if (`Special::IsInstance`(this)) toList() else this
fun <T> Array<T>.plus(elements: Collection<T>): Array<T> = (toList() + elements).toTypedArray()
fun <T> Array<T>.plus(element: T): Array<T> = plus(listOf<T>(element))
fun <T> Iterable<T>.plus(elements: Iterable<T>): List<T> = `Primitive::Concatenate`(listed(), elements.listed())
fun <T> Iterable<T>.plus(elements: Sequence<T>): List<T> = `Primitive::Concatenate`(listed(), elements.toList())
fun <T> Iterable<T>.plus(element: T): List<T> = `Primitive::Concatenate`(listed(), `Primitive::Make(Shape::List)`(element))
fun <T> Iterable<T>.minus(elements: Iterable<T>): List<T> = elements.unordered().let { unwanted -> filter { it !in unwanted } }
fun <T> Iterable<T>.minus(element: T): List<T> = indexOf(element).let { at -> filterIndexed { index, _ -> index != at } }
fun <T> Iterable<T>.reversed(): List<T> = toList().let { all -> List(all.size) { all[all.lastIndex - it] } }

// Sorting

// A stable sort. For under 32 elements it compares them in the JVM's order: it takes the first run that
// is sorted either way, and then inserts each other element by bisection.
@Called fun <T> Iterable<T>.sortedWith(comparator: Comparator<T>): List<T> {
    val all = toList()
    if (all.size < 2) return all
    fun descendsAt(index: Int) = comparator.compare(all[index], all[index - 1]) < 0
    val descends = descendsAt(1)
    val run = (2 until all.size).firstOrNull { descendsAt(it) != descends } ?: all.size
    val sorted = (if (descends) all.take(run).reversed() else all.take(run)).toMutableList()
    for (item in all.drop(run)) sorted.add(bisect(sorted.size) { comparator.compare(item, sorted[it]) < 0 }, item)
    return sorted.toList()
}
// The first index that passes a test which all later ones pass too, or else the size.
internal inline fun bisect(size: Int, isPast: (Int) -> Boolean): Int {
    var low = 0
    var high = size
    while (low < high) ((low + high) / 2).let { if (isPast(it)) high = it else low = it + 1 }
    return low
}
// Equal plain values cannot be told apart, so the order that they came in does not matter.
fun <T> Iterable<T>.sorted(): List<T> {
    val all = if (`Special::IsInstance`(this)) unordered() else toList()
    return if (`Special::IsPlain`(all)) `Primitive::Sorted`(all) else sortedWith(naturalOrder<T>())
}
fun <T> Iterable<T>.sortedDescending(): List<T> = if (`Special::IsPlain`(unordered())) sorted().reversed() else sortedWith(reverseOrder<T>())
fun <T> Iterable<T>.sortedBy(selector: (T) -> Any?): List<T> = sortedWith(compareBy<T>(selector))
fun <T> Iterable<T>.sortedByDescending(selector: (T) -> Any?): List<T> = sortedWith(compareByDescending<T>(selector))
private fun <T> List<T>.overwrite(items: List<T>): Unit = items.forEachIndexed { index, item -> `Operation::Put`(this, index, item) }
// As on the JVM, a sort counts as a change for a loop over the list.
private fun <T> MutableList<T>.resort(items: List<T>) { if (size > 1) { overwrite(items); addAll(emptyList<T>()) } }
fun <T> MutableList<T>.sort(): Unit = resort(sorted())
fun <T> MutableList<T>.sortDescending(): Unit = resort(sortedDescending())
fun <T> MutableList<T>.sortWith(comparator: Comparator<T>): Unit = resort(sortedWith(comparator))
fun <T> MutableList<T>.sortBy(selector: (T) -> Any?): Unit = resort(sortedBy(selector))
fun <T> MutableList<T>.sortByDescending(selector: (T) -> Any?): Unit = resort(sortedByDescending(selector))
fun <T> MutableList<T>.reverse(): Unit = overwrite(reversed())
fun <T> Array<T>.sort(): Unit = overwrite(sorted())

// Sequences. Each step asks its source for an element only when it is asked for one itself.

@Inexact interface Sequence<T> {
    // The only sequence that is no instance is a job's `children`.
    operator fun iterator(): Iterator<T> = `iterator of children`(this)
}
internal class LambdaSequence<T>(private val start: () -> Iterator<T>) : Sequence<T> {
    override fun iterator(): Iterator<T> = start()
}
fun <T> Sequence(iterator: () -> Iterator<T>): Sequence<T> = LambdaSequence<T>(iterator)
internal class LambdaIterator<T>(private val has: () -> Boolean, private val give: () -> T) : Iterator<T> {
    override fun hasNext(): Boolean = has()
    override fun next(): T = give()
}
// `fetch` gives a list of the next element, or an empty one at the end.
internal class LookingAhead<T>(private val fetch: () -> List<T>) : Iterator<T> {
    private var ahead: List<T>? = null
    private fun peek(): List<T> = ahead ?: fetch().also { ahead = it }
    override fun hasNext(): Boolean = peek().isNotEmpty()
    override fun next(): T = if (hasNext()) peek()[0].also { ahead = null } else `past the end`()
}

fun <T> Iterable<T>.asSequence(): Sequence<T> = Sequence<T> { iterator() }
fun <T> sequenceOf(vararg elements: T): Sequence<T> = elements.asSequence()
fun <T> emptySequence(): Sequence<T> = sequenceOf<T>()
fun <T> generateSequence(seed: T?, nextFunction: (T) -> T?): Sequence<T> = Sequence<T> {
    var last: T? = null
    LookingAhead<T> { last = last.let { if (it == null) seed else nextFunction(it) }; listOfNotNull<T>(last) }
}
fun <T> generateSequence(nextFunction: () -> T?): Sequence<T> {
    val isUsed = AtomicBoolean()
    return Sequence<T> {
        check(!isUsed.getAndSet(true)) { "This sequence can be consumed only once." }
        LookingAhead<T> { listOfNotNull<T>(nextFunction()) }
    }
}

// A sequence whose iterator is made from that of its source.
private fun <T, R> Sequence<T>.step(make: (Iterator<T>) -> Iterator<R>): Sequence<R> = Sequence<R> { make(iterator()) }
@Called fun <T, R> Sequence<T>.map(transform: (T) -> R): Sequence<R> =
    step<T, R> { source -> LambdaIterator<R>({ source.hasNext() }, { transform(source.next()) }) }
@Called fun <T, R> Sequence<T>.mapIndexed(transform: (Int, T) -> R): Sequence<R> =
    Sequence<R> { var index = 0; map { transform(index++, it) }.iterator() }
fun <T> Sequence<T>.withIndex(): Sequence<IndexedValue<T>> = mapIndexed { index, item -> IndexedValue<T>(index, item) }
fun <T> Sequence<T>.onEach(action: (T) -> Unit): Sequence<T> = map { action(it); it }
private inline fun <T> Iterator<T>.nextThat(predicate: (T) -> Boolean): List<T> {
    for (item in this) if (predicate(item)) return listOf<T>(item)
    return emptyList<T>()
}
@Called fun <T> Sequence<T>.filter(predicate: (T) -> Boolean): Sequence<T> = step<T, T> { source -> LookingAhead<T> { source.nextThat { predicate(it) } } }
fun <T> Sequence<T>.filterNot(predicate: (T) -> Boolean): Sequence<T> = filter { !predicate(it) }
fun <T> Sequence<T?>.filterNotNull(): Sequence<T> = filter { it != null }
fun <T, R> Sequence<T>.mapNotNull(transform: (T) -> R?): Sequence<R> = map(transform).filterNotNull()
@Called fun <T> Sequence<T>.distinct(): Sequence<T> = Sequence<T> { mutableSetOf<T>().let { seen -> filter { seen.add(it) }.iterator() } }
@Called fun <T> Sequence<T>.takeWhile(predicate: (T) -> Boolean): Sequence<T> =
    step<T, T> { source -> LookingAhead<T> { source.nextThat { true }.filter { predicate(it) } } }
@Called fun <T> Sequence<T>.dropWhile(predicate: (T) -> Boolean): Sequence<T> =
    Sequence<T> { var drops = true; filter { drops = drops && predicate(it); !drops }.iterator() }
@Called fun <T> Sequence<T>.take(n: Int): Sequence<T> {
    checkCount(n)
    return if (n == 0) emptySequence<T>() else step<T, T> { source ->
        var left = n
        LambdaIterator<T>({ left > 0 && source.hasNext() }, { if (left-- > 0) source.next() else `past the end`() })
    }
}
@Called fun <T> Sequence<T>.drop(n: Int): Sequence<T> {
    checkCount(n)
    return step<T, T> { source ->
        var left = n
        fun skipped() = source.also { while (left > 0 && it.hasNext()) { it.next(); left-- } }
        LambdaIterator<T>({ skipped().hasNext() }, { skipped().next() })
    }
}
@Called fun <T, R> Sequence<T>.zip(other: Sequence<R>): Sequence<Pair<T, R>> = step<T, Pair<T, R>> { left ->
    val right = other.iterator()
    LambdaIterator<Pair<T, R>>({ left.hasNext() && right.hasNext() }, { left.next() to right.next() })
}
@Called fun <T> Sequence<T>.zipWithNext(): Sequence<Pair<T, T>> = step<T, Pair<T, T>> { source ->
    var last: List<T>? = null
    LookingAhead<Pair<T, T>> {
        val first = last ?: source.nextThat { true }
        first.zip(if (first.isEmpty()) first else source.nextThat { true }.also { last = it })
    }
}
@Called fun <T> Sequence<T>.chunked(size: Int): Sequence<List<T>> {
    emptyList<T>().chunked(size)
    return step<T, List<T>> { source -> LookingAhead<List<T>> { listOf(Sequence<T> { source }.take(size).toList()).filter { it.isNotEmpty() } } }
}

internal class LambdaIterable<T>(private val source: Sequence<T>) : Iterable<T> {
    override fun iterator(): Iterator<T> = source.iterator()
}
fun <T> Sequence<T>.asIterable(): Iterable<T> = LambdaIterable<T>(this)
fun <T> Sequence<T>.toList(): List<T> = `rest of`(iterator())
fun <T> Sequence<T>.toMutableList(): MutableList<T> = toList().toMutableList()
fun <T> Sequence<T>.toSet(): Set<T> = toList().toSet()
inline fun <T> Sequence<T>.forEach(action: (T) -> Unit) { for (item in this) action(item) }
inline fun <T> Sequence<T>.forEachIndexed(action: (Int, T) -> Unit): Unit = asIterable().forEachIndexed { index, item -> action(index, item) }
fun <T> Sequence<T>.count(): Int = asIterable().fold(0) { count, _ -> count + 1 }
inline fun <T> Sequence<T>.count(predicate: (T) -> Boolean): Int = asIterable().count { predicate(it) }
fun <T> Sequence<T>.any(): Boolean = iterator().hasNext()
fun <T> Sequence<T>.none(): Boolean = !any()
inline fun <T> Sequence<T>.any(predicate: (T) -> Boolean): Boolean = iterator().nextThat { predicate(it) }.isNotEmpty()
inline fun <T> Sequence<T>.all(predicate: (T) -> Boolean): Boolean = !any { !predicate(it) }
inline fun <T> Sequence<T>.none(predicate: (T) -> Boolean): Boolean = !any { predicate(it) }
fun <T> Sequence<T>.contains(element: T): Boolean = any { element == it }
fun <T> Sequence<T>.firstOrNull(): T? = firstOrNull { true }
inline fun <T> Sequence<T>.firstOrNull(predicate: (T) -> Boolean): T? = iterator().nextThat { predicate(it) }.firstOrNull()
inline fun <T> Sequence<T>.find(predicate: (T) -> Boolean): T? = firstOrNull { predicate(it) }
private fun <T> List<T>.lastOr(why: String): T = if (isEmpty()) throw NoSuchElementException("Sequence $why.") else last()
fun <T> Sequence<T>.first(): T = iterator().nextThat { true }.lastOr("is empty")
inline fun <T> Sequence<T>.first(predicate: (T) -> Boolean): T = iterator().nextThat { predicate(it) }.lastOr("contains no element matching the predicate")
fun <T> Sequence<T>.last(): T = toList().lastOr("is empty")
fun <T> Sequence<T>.elementAt(index: Int): T = asIterable().take(index + 1)[index]
inline fun <T, R> Sequence<T>.fold(initial: R, operation: (R, T) -> R): R = asIterable().fold<T, R>(initial) { folded, item -> operation(folded, item) }
fun <T : Number> Sequence<T>.sum(): T = sumOf<T, T> { it }
inline fun <T, R : Number> Sequence<T>.sumOf(selector: (T) -> R): R = asIterable().sumOf<T, R> { selector(it) }
fun <T> Sequence<T>.maxOrNull(): T? = toList().maxOrNull()
fun <T> Sequence<T>.minOrNull(): T? = toList().minOrNull()
fun <T> Sequence<T>.joinToString(separator: String = ", ", prefix: String = "", postfix: String = ""): String =
    asIterable().joinToString(separator, prefix, postfix)
fun <T> Sequence<T>.joinToString(separator: String = ", ", prefix: String = "", postfix: String = "", transform: (T) -> Any): String =
    asIterable().joinToString(separator, prefix, postfix, transform)

// Sets, and the views of a map. A set is the keys of a map of its own.

sealed interface Set<T> : Collection<T>
@Inexact sealed interface MutableSet<T> : Set<T>, MutableCollection<T>
typealias HashSet<T> = MutableSet<T>
typealias LinkedHashSet<T> = MutableSet<T>
typealias SortedSet<T> = MutableSet<T>

internal abstract class MapView<K, V, T>(val map: Map<K, V>) : MutableCollection<T> {
    abstract fun pick(entry: MutableEntry<K, V>): T
    fun inAnyOrder(): List<T> = map.nodes.toList().map { pick(it) }
    override val size: Int get() = map.size
    override fun iterator(): MutableIterator<T> = MapCursor<K, V, T>(this)
    override fun contains(element: T): Boolean = inAnyOrder().contains(element)
    override fun add(element: T): Boolean = throw UnsupportedOperationException()
    override fun remove(element: T): Boolean {
        val (cursor, before) = iterator() to size
        while (size == before && cursor.hasNext()) if (element == cursor.next()) cursor.remove()
        return size != before
    }
    override fun clear(): Unit = map.nodes.clear()
    override fun toString(): String = joinToString(", ", "[", "]")
}

// As on the JVM, it knows whether there is a next entry before the program can change the map.
internal class MapCursor<K, V, T>(private val view: MapView<K, V, T>) : MutableIterator<T> {
    private val nodes: MutableList<MutableEntry<K, V>> = view.map.nodes
    private val cursor: MutableIterator<MutableEntry<K, V>> = nodes.iterator()
    private var left: Int = nodes.size
    init {
        if (left > 1 && !view.map.isOrdered) {
            `Primitive::Refuse`("the order of a HashMap or HashSet is not supported: sort it, or use `mutableMapOf` or `mutableSetOf`")
        }
    }
    override fun hasNext(): Boolean = left > 0
    override fun next(): T {
        if (left-- == 0) `past the end`()
        return view.pick(unlessConcurrent { cursor.next() })
    }
    override fun remove(): Unit = unlessConcurrent { cursor.remove() }
    private fun <R> unlessConcurrent(step: () -> R): R = try { step() } catch (e: ConcurrentModificationException) {
        if (view.map is ConcurrentHashMap<*, *>) `Primitive::Refuse`("a loop over a ConcurrentHashMap that changes is not supported") else throw e
    }
}

internal class Values<K, V>(map: Map<K, V>) : MapView<K, V, V>(map) {
    override fun pick(entry: MutableEntry<K, V>): V = entry.value
    override fun equals(other: Any?): Boolean = other is Values<*, *> && map === other.map
}
internal abstract class SetView<K, V, T>(map: Map<K, V>) : MapView<K, V, T>(map), MutableSet<T> {
    override fun equals(other: Any?): Boolean = other is Set<*> && size == other.size && other.unordered().all { contains(it) }
    override fun hashCode(): Int = inAnyOrder().sumOf { it.hashCode() }
    override fun `key hash`(): Int = inAnyOrder().sumOf { it.`key hash`() }
}
internal class Entries<K, V>(map: Map<K, V>) : SetView<K, V, MutableEntry<K, V>>(map) {
    override fun pick(entry: MutableEntry<K, V>): MutableEntry<K, V> = entry
}
// `canAdd` is true for a set in its own right, whose map has `Unit` for each value.
internal class Keys<K, V>(private val own: MutableMap<K, Any?>, private val canAdd: Boolean) : SetView<K, V, K>(own) {
    override fun pick(entry: MutableEntry<K, V>): K = entry.key
    override fun contains(element: K): Boolean = own.containsKey(element)
    override fun add(element: K): Boolean = if (canAdd) own.put(element, Unit) == null else super.add(element)
    override fun remove(element: K): Boolean = if (canAdd) own.remove(element) != null else contains(element).also { own.remove(element) }
}

@Called private fun <T> `set on`(map: MutableMap<T, Unit>, elements: List<T>): MutableSet<T> = Keys<T, Unit>(map, true).apply { addAll(elements) }
fun <T> Iterable<T>.toMutableSet(): MutableSet<T> =
    if (`Special::IsInstance`(this) && this is MapView<*, *, T> && !map.isOrdered) toHashSet() else `set on`(LinkedHashMap<T, Unit>(), toList())
fun <T> Iterable<T>.toSet(): Set<T> = toMutableSet()
fun <T> Iterable<T>.toHashSet(): MutableSet<T> = `set on`(HashMap<T, Unit>(), unordered())
fun <T> Iterable<T>.toSortedSet(): MutableSet<T> = `set on`(TreeMap<T, Unit>(), unordered())
fun <T> emptySet(): Set<T> = mutableSetOf<T>()
fun <T> setOf(vararg elements: T): Set<T> = mutableSetOf<T>(*elements)
fun <T> mutableSetOf(vararg elements: T): MutableSet<T> = `set on`(LinkedHashMap<T, Unit>(), elements)
fun <T> linkedSetOf(vararg elements: T): MutableSet<T> = mutableSetOf<T>(*elements)
fun <T> hashSetOf(vararg elements: T): MutableSet<T> = elements.toHashSet()
fun <T> sortedSetOf(vararg elements: T): MutableSet<T> = elements.toSortedSet()
fun <T> HashSet(elements: Collection<T> = emptyList<T>()): MutableSet<T> = elements.toHashSet()
fun <T> LinkedHashSet(elements: Collection<T> = emptyList<T>()): MutableSet<T> = elements.toMutableSet()
inline fun <T> buildSet(builderAction: MutableSet<T>.() -> Unit): Set<T> = mutableSetOf<T>().also { builderAction(it) }
fun <T> Set<T>?.orEmpty(): Set<T> = this ?: emptySet<T>()

fun <T> Iterable<T>.union(other: Iterable<T>): Set<T> = toMutableSet().also { it.addAll(other) }
fun <T> Iterable<T>.subtract(other: Iterable<T>): Set<T> = toMutableSet().also { for (item in other.unordered()) it.remove(item) }
fun <T> Iterable<T>.intersect(other: Iterable<T>): Set<T> = other.toHashSet().let { wanted -> filter { it in wanted }.toSet() }
fun <T> Set<T>.plus(elements: Iterable<T>): Set<T> = union(elements)
fun <T> Set<T>.plus(element: T): Set<T> = union(listOf<T>(element))
fun <T> Set<T>.minus(elements: Iterable<T>): Set<T> = subtract(elements)
fun <T> Set<T>.minus(element: T): Set<T> = subtract(listOf<T>(element))

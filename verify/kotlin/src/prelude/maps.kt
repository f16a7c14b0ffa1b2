// Maps. Each is a list of entries in the order of its iteration. A lookup scans that for the key's hash.

@Inexact sealed class Entry<K, V>(internal val hash: Int, val key: K, var value: V) {
    operator fun component1(): K = key
    operator fun component2(): V = value
    fun toPair(): Pair<K, V> = key to value
    override fun toString(): String = "$key=$value"
    override fun equals(other: Any?): Boolean = other is Entry<*, *> && key == other.key && value == other.value
    override fun hashCode(): Int = key.hashCode() xor value.hashCode()
    override fun `key hash`(): Int = key.`key hash`() xor value.`key hash`()
}
@Inexact class MutableEntry<K, V> internal constructor(hash: Int, key: K, value: V) : Entry<K, V>(hash, key, value) {
    fun setValue(newValue: V): V = value.also { value = newValue }
}

// `isOrdered` is false if the JVM's order would depend on hashes.
sealed class Map<K, V>(internal val nodes: MutableList<MutableEntry<K, V>>, internal val isOrdered: Boolean) {
    internal open fun find(key: K): MutableEntry<K, V>? {
        val hash = key.`key hash`()
        // Unlike `toList`, this copies nothing.
        val all: List<MutableEntry<K, V>> = `Operation::Read`(nodes)
        var index = -1
        while (true) {
            index = `Primitive::IndexOf`(all, hash, index + 1)
            if (index < 0) return null
            if (key == all[index].key) return all[index]
        }
    }
    val size: Int get() = nodes.size
    fun isEmpty(): Boolean = size == 0
    operator fun get(key: K): V? = find(key)?.value
    fun getOrDefault(key: K, defaultValue: V): V = find(key).let { if (it == null) defaultValue else it.value }
    fun containsKey(key: K): Boolean = find(key) != null
    fun containsValue(value: V): Boolean = nodes.toList().any { value == it.value }
    open val keys: Set<K> get() = Keys<K, V>(this, false)
    open val values: Collection<V> get() = Values<K, V>(this)
    open val entries: Set<Entry<K, V>> get() = Entries<K, V>(this)

    override fun toString(): String = entries.joinToString(", ", "{", "}")
    override fun equals(other: Any?): Boolean =
        other is Map<*, *> && size == other.size && nodes.toList().all { it.value == other[it.key] && other.containsKey(it.key) }
    override fun hashCode(): Int = nodes.toList().sumOf { it.hashCode() }
    override fun `key hash`(): Int = nodes.toList().sumOf { it.`key hash`() }
}

@Inexact sealed class MutableMap<K, V>(isOrdered: Boolean) : Map<K, V>(mutableListOf<MutableEntry<K, V>>(), isOrdered) {
    override val keys: MutableSet<K> get() = Keys<K, V>(this, false)
    override val values: MutableCollection<V> get() = Values<K, V>(this)
    override val entries: MutableSet<MutableEntry<K, V>> get() = Entries<K, V>(this)

    internal open fun insert(key: K, value: V) { nodes.add(MutableEntry<K, V>(key.`key hash`(), key, value)) }
    // Every change goes through here, with the key's entry if it has one.
    internal open fun change(key: K, action: (MutableEntry<K, V>?) -> V?): V? = action(find(key))
    internal open fun checkUnchanged(changes: Int) { if (changes != `Primitive::Changes`(nodes)) throw ConcurrentModificationException() }

    fun put(key: K, value: V): V? = change(key) { if (it == null) { insert(key, value); null } else it.setValue(value) }
    fun putIfAbsent(key: K, value: V): V? = change(key) { if (it == null) { insert(key, value); null } else it.value ?: it.setValue(value) }
    fun replace(key: K, value: V): V? = change(key) { it?.setValue(value) }
    fun remove(key: K): V? = change(key) { it?.also { `Operation::Remove`(nodes, it) }?.value }
    fun remove(key: K, value: V): Boolean {
        var isRemoved = false
        change(key) { isRemoved = it != null && it.value == value && `Operation::Remove`(nodes, it); null }
        return isRemoved
    }
    fun clear(): Unit = nodes.clear()
    fun putAll(from: Map<K, V>) { for (entry in if (isOrdered) from.entries.toList() else from.nodes.toList()) put(entry.key, entry.value) }

    // A null removes the entry.
    fun compute(key: K, remappingFunction: (K, V?) -> V?): V? = change(key) { entry ->
        val changes: Int = `Primitive::Changes`(nodes)
        val value = remappingFunction(key, entry?.value)
        checkUnchanged(changes)
        if (entry == null) { if (value != null) insert(key, value) } else if (value == null) `Operation::Remove`(nodes, entry) else entry.value = value
        value
    }
    fun computeIfAbsent(key: K, mappingFunction: (K) -> V): V = get(key) ?: compute(key) { _, old -> old ?: mappingFunction(key) }
    fun computeIfPresent(key: K, remappingFunction: (K, V) -> V?): V? = get(key)?.let { compute(key) { _, old -> old?.let { remappingFunction(key, it) } } }
    fun merge(key: K, value: V, remappingFunction: (V, V) -> V?): V? = compute(key) { _, old -> if (old == null) value else remappingFunction(old, value) }

    // These are members so that the map's own types decide whether a literal is a Long.
    operator fun set(key: K, value: V) { put(key, value) }
    inline fun getOrPut(key: K, defaultValue: () -> V): V = get(key) ?: defaultValue().also { put(key, it) }
    operator fun plusAssign(pair: Pair<K, V>) { put(pair.first, pair.second) }
    operator fun plusAssign(pairs: Iterable<Pair<K, V>>) { for (pair in pairs) put(pair.first, pair.second) }
    operator fun plusAssign(map: Map<K, V>): Unit = putAll(map)
    operator fun minusAssign(key: K) { remove(key) }
}

@Inexact class HashMap<K, V> internal constructor(isOrdered: Boolean) : MutableMap<K, V>(isOrdered) {
    constructor(initialCapacity: Int = 0) : this(false)
    constructor(original: Map<K, V>) : this(false) { putAll(original) }
}
@Inexact class LinkedHashMap<K, V>(initialCapacity: Int = 0) : HashMap<K, V>(true) {
    constructor(original: Map<K, V>) : this() { putAll(original) }
}
@Inexact class TreeMap<K, V> : MutableMap<K, V>(true) {
    private fun indexFor(key: K): Int = bisect(size) { `compare any`(key, nodes[it].key) <= 0 }
    override fun find(key: K): MutableEntry<K, V>? = nodes.getOrNull(indexFor(key))?.takeIf { `compare any`(key, it.key) == 0 }
    override fun insert(key: K, value: V): Unit = nodes.add(indexFor(key), MutableEntry<K, V>(0, key, value))
    fun firstKey(): K = nodes.toList().orThrow().key
    fun lastKey(): K = nodes.toList().takeLast(1).orThrow().key
}
typealias SortedMap<K, V> = TreeMap<K, V>

// A thread that changes a key holds that key's hash, and any other that wants it waits.
@Inexact class ConcurrentHashMap<K, V>(initialCapacity: Int = 0) : MutableMap<K, V>(false) {
    private val held: Atomic<List<Pair<Int, Any>>> = AtomicReference(emptyList<Pair<Int, Any>>())
    override fun checkUnchanged(changes: Int) { }
    override fun change(key: K, action: (MutableEntry<K, V>?) -> V?): V? {
        val own: Pair<Int, Any> = Pair<Int, Any>(key.`key hash`(), `Operation::ThisThread`())
        while (true) {
            val others = held.get()
            if (others.any { it.second == own.second }) `Primitive::Refuse`("changing a ConcurrentHashMap while computing one of its values is not supported")
            if (others.none { it.first == own.first } && `Operation::CompareAndSet`(held, others, others + listOf(own))) break
        }
        try { return action(find(key)) } finally { held.update { all -> all.filter { it != own } } }
    }
    inline fun getOrPut(key: K, defaultValue: () -> V): V = get(key) ?: defaultValue().let { putIfAbsent(key, it) ?: it }
    companion object {
        fun <T> newKeySet(): MutableSet<T> = Keys<T, Unit>(ConcurrentHashMap<T, Unit>(), true)
    }
}

private fun <K, V> MutableMap<K, V>.with(pairs: Iterable<Pair<K, V>>): MutableMap<K, V> = apply { plusAssign(pairs) }
fun <K, V> emptyMap(): Map<K, V> = LinkedHashMap<K, V>()
fun <K, V> mapOf(vararg pairs: Pair<K, V>): Map<K, V> = LinkedHashMap<K, V>().with(pairs)
fun <K, V> mutableMapOf(vararg pairs: Pair<K, V>): MutableMap<K, V> = LinkedHashMap<K, V>().with(pairs)
fun <K, V> linkedMapOf(vararg pairs: Pair<K, V>): LinkedHashMap<K, V> = LinkedHashMap<K, V>().with(pairs)
fun <K, V> hashMapOf(vararg pairs: Pair<K, V>): HashMap<K, V> = HashMap<K, V>().with(pairs)
fun <K, V> sortedMapOf(vararg pairs: Pair<K, V>): TreeMap<K, V> = TreeMap<K, V>().with(pairs)
inline fun <K, V> buildMap(builderAction: MutableMap<K, V>.() -> Unit): Map<K, V> = mutableMapOf<K, V>().also { builderAction(it) }
fun <K, V> Iterable<Pair<K, V>>.toMap(): Map<K, V> = LinkedHashMap<K, V>().with(this)
// A copy of a map that has no order has none either.
fun <K, V> Map<K, V>.toMutableMap(): MutableMap<K, V> = HashMap<K, V>(isOrdered).also { it.putAll(this) }
fun <K, V> Map<K, V>.toMap(): Map<K, V> = toMutableMap()
fun <K, V> Map<K, V>.toSortedMap(): TreeMap<K, V> = TreeMap<K, V>().with(nodes.map { it.toPair() })
fun <K, V> Map<K, V>.toList(): List<Pair<K, V>> = map { it.toPair() }
fun <K, V> Map<K, V>?.orEmpty(): Map<K, V> = this ?: emptyMap<K, V>()

fun <K, V> Map<K, V>.isNotEmpty(): Boolean = size > 0
fun <K, V> Map<K, V>.count(): Int = size
fun <K, V> Map<K, V>.contains(key: K): Boolean = containsKey(key)
fun <K, V> Map<K, V>.getValue(key: K): V = (find(key) ?: throw NoSuchElementException("Key $key is missing in the map.")).value
inline fun <K, V> Map<K, V>.getOrElse(key: K, defaultValue: () -> V): V = get(key) ?: defaultValue()
fun <K, V> Map<K, V>.plus(pair: Pair<K, V>): Map<K, V> = toMutableMap().also { it.plusAssign(pair) }
fun <K, V> Map<K, V>.plus(map: Map<K, V>): Map<K, V> = toMutableMap().also { it.putAll(map) }
fun <K, V> Map<K, V>.minus(keys: Iterable<K>): Map<K, V> = toMutableMap().also { for (key in keys.unordered()) it.remove(key) }
fun <K, V> Map<K, V>.minus(key: K): Map<K, V> = toMutableMap().also { it.remove(key) }

fun <K, V> MutableMap<K, V>.iterator(): MutableIterator<MutableEntry<K, V>> = entries.iterator()
fun <K, V> Map<K, V>.iterator(): Iterator<Entry<K, V>> = entries.iterator()
inline fun <K, V> Map<K, V>.forEach(action: (Entry<K, V>) -> Unit) { for (entry in entries) action(entry) }
// This one is Java's, which looks for a change at the end too.
fun <K, V> Map<K, V>.forEach(action: (K, V) -> Unit) {
    val changes: Int = `Primitive::Changes`(nodes)
    for (entry in entries.toList()) {
        action(entry.key, entry.value)
        if (changes != `Primitive::Changes`(nodes)) `Primitive::Refuse`("changing a map within its `forEach` of two parameters is not supported")
    }
}
inline fun <K, V, R> Map<K, V>.map(transform: (Entry<K, V>) -> R): List<R> = entries.map { transform(it) }
inline fun <K, V, R> Map<K, V>.mapNotNull(transform: (Entry<K, V>) -> R?): List<R> = entries.mapNotNull { transform(it) }
inline fun <K, V, R> Map<K, V>.flatMap(transform: (Entry<K, V>) -> Iterable<R>): List<R> = entries.flatMap<Entry<K, V>, R> { transform(it) }
inline fun <K, V, R> Map<K, V>.mapValues(transform: (Entry<K, V>) -> R): Map<K, R> = entries.associate<Entry<K, V>, K, R> { it.key to transform(it) }
inline fun <K, V, R> Map<K, V>.mapKeys(transform: (Entry<K, V>) -> R): Map<R, V> = entries.associate<Entry<K, V>, R, V> { transform(it) to it.value }
inline fun <K, V> Map<K, V>.filter(predicate: (Entry<K, V>) -> Boolean): Map<K, V> = entries.filter { predicate(it) }.map { it.toPair() }.toMap()
inline fun <K, V> Map<K, V>.filterKeys(predicate: (K) -> Boolean): Map<K, V> = filter { predicate(it.key) }
inline fun <K, V> Map<K, V>.filterValues(predicate: (V) -> Boolean): Map<K, V> = filter { predicate(it.value) }
inline fun <K, V> Map<K, V>.count(predicate: (Entry<K, V>) -> Boolean): Int = entries.count { predicate(it) }
inline fun <K, V> Map<K, V>.any(predicate: (Entry<K, V>) -> Boolean): Boolean = entries.any { predicate(it) }
inline fun <K, V> Map<K, V>.all(predicate: (Entry<K, V>) -> Boolean): Boolean = entries.all { predicate(it) }
inline fun <K, V> Map<K, V>.none(predicate: (Entry<K, V>) -> Boolean): Boolean = entries.none { predicate(it) }
inline fun <K, V> Map<K, V>.maxByOrNull(selector: (Entry<K, V>) -> Any?): Entry<K, V>? = entries.maxByOrNull { selector(it) }
inline fun <K, V> Map<K, V>.minByOrNull(selector: (Entry<K, V>) -> Any?): Entry<K, V>? = entries.minByOrNull { selector(it) }
inline fun <K, V> Map<K, V>.maxBy(selector: (Entry<K, V>) -> Any?): Entry<K, V> = entries.maxBy { selector(it) }
inline fun <K, V> Map<K, V>.minBy(selector: (Entry<K, V>) -> Any?): Entry<K, V> = entries.minBy { selector(it) }

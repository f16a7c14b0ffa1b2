// Maps, sets, deques, arrays and sequences.
import java.util.concurrent.ConcurrentHashMap

fun show(vararg values: Any?) = println(values.joinToString(" | "))
fun fails(block: () -> Any?) = runCatching(block).exceptionOrNull().toString()
enum class Colour { RED, BLUE }
data class Key(val colour: Colour, val n: Long)

fun main() {
    val map = mutableMapOf("b" to 1L, "a" to 2L)
    map["c"] = 2_000_000_000
    map["b"] = map.getValue("c") * 2
    map += "d" to 4
    map -= "a"
    show(map, map.keys, map.values, map.entries, map.merge("d", 1, Long::plus), map.getOrPut("e") { 9 }, map.toSortedMap(), map.hashCode())
    show(map.filterValues { it < 10 }.mapKeys { it.key.uppercase() }, map.maxBy { it.value }.key, map + ("b" to 0L), "c" in map, map.toList())
    show(fails { map.getValue("z") }, fails { for (key in map.keys) map.remove(key) }, map.computeIfPresent("c") { _, _ -> null }, map)
    map.entries.removeIf { it.value > 5 }
    map.forEach { key, value -> show(key, value) }
    val keyed = mapOf(Key(Colour.RED, 1) to "one")
    show(keyed[Key(Colour.RED, 1)], keyed[Key(Colour.BLUE, 1)], keyed == hashMapOf(Key(Colour.RED, 1) to "one"))
    val shared = ConcurrentHashMap<String, Int>()
    "a b a".split(' ').forEach { shared.compute(it) { _, old -> (old ?: 0) + 1 } }
    show(shared.toSortedMap(), shared.values.sum(), shared.putIfAbsent("a", 5), shared.remove("b", 1), shared)

    val set = mutableSetOf(3, 1, 3)
    set += listOf(2, 1)
    show(set, set.add(1), set - 1 + 7, set intersect setOf(2, 3), set == setOf(1, 2, 3), set.sorted(), hashSetOf(9, 4).max(), sortedSetOf("b", "a"))
    val deque = ArrayDeque(listOf(2))
    deque.addFirst(1)
    deque.addLast(3)
    show("$deque", deque.removeFirst(), deque.removeLast(), deque.removeFirstOrNull(), fails { deque.first() }, deque == emptyList<Int>())
    val array = IntArray(3) { 3 - it }
    array[0] += 4
    array.sort()
    show(array.contentToString(), fails { array[3] }, arrayOf(1) == arrayOf(1), listOf(mutableListOf(1)) == listOf(listOf(1)))
    show(mutableListOf(arrayOf(1)).remove(arrayOf(1)), mutableListOf(listOf(1)).remove(mutableListOf(1)))

    val words = listOf("pear", "fig", "plum", "kiwi", "apple")
    show(words.groupBy { it.length }, words.associateWith { it[0] }, words.groupingBy { it[0] }.eachCount(), words.partition { 'p' in it })
    show(words.sortedWith(compareByDescending<String> { it.length }.thenBy { it }), words.sortedBy { print(it[1]); it.length }, words.sortedWith(compareBy { it.last() }))
    show(words.chunked(2), words.windowed(3, 2), words.zipWithNext().last(), words.withIndex().first(), words.distinctBy { it.length }, words.map { it.length }.average())
    show(words.takeLast(2), words.dropWhile { it > "g" }, words.indexOf("plum"), words - "fig", words.flatMap { it.toList() }.toSet().size, words.reduce { a, b -> b + a[0] })
    val none = emptyList<Int>()
    show(fails { none.max() }, fails { none.reduce { a, _ -> a } }, fails { none.single() }, fails { words.single() }, fails { none.first { true } }, fails { none.last { true } })
    show(fails { emptySet<Int>().first() }, fails { words.single { true } }, fails { words.chunked(0) }, fails { none.random() }, fails { (1..0).first() }, fails { intArrayOf().reduce { a, _ -> a } })
    val powers = generateSequence(1) { print("+"); it * 2 }
    show(powers.filter { it > 2 }.map { print("m"); it + 1 }.take(2).toList(), powers.drop(1).takeWhile { it < 9 }.sum(), powers.zipWithNext().first(), powers.chunked(2).elementAt(1))
    val once = generateSequence { deque.removeFirstOrNull() }
    show(once.count(), fails { once.count() }, fails { powers.take(0).first() }, Triple(1, 'b', null))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "{b=4000000000, c=2000000000, d=5, e=9} | [b, c, d, e] | [4000000000, 2000000000, 5, 9] | [b=4000000000, c=2000000000, d=5, e=9] | 5 | 9 | {b=4000000000, c=2000000000, d=5, e=9} | 1705033106"
// stdout: "{D=5, E=9} | b | {b=0, c=2000000000, d=5, e=9} | true | [(b, 4000000000), (c, 2000000000), (d, 5), (e, 9)]"
// stdout: "java.util.NoSuchElementException: Key z is missing in the map. | java.util.ConcurrentModificationException | null | {d=5, e=9}"
// stdout: "d | 5"
// stdout: "one | null | true"
// stdout: "{a=2, b=1} | 3 | 2 | true | {a=2}"
// stdout: "[3, 1, 2] | false | [3, 2, 7] | [3, 2] | true | [1, 2, 3] | 9 | [a, b]"
// stdout: "[1, 2, 3] | 1 | 3 | 2 | java.util.NoSuchElementException: ArrayDeque is empty. | true"
// stdout: "[1, 2, 7] | java.lang.ArrayIndexOutOfBoundsException: Index 3 out of bounds for length 3 | false | true"
// stdout: "false | true"
// stdout: "{4=[pear, plum, kiwi], 3=[fig], 5=[apple]} | {pear=p, fig=f, plum=p, kiwi=k, apple=a} | {p=2, f=1, k=1, a=1} | ([pear, plum, apple], [fig, kiwi])"
// stdout: "ielileieilplpi[apple, kiwi, pear, plum, fig] | [fig, pear, plum, kiwi, apple] | [apple, fig, kiwi, plum, pear]"
// stdout: "[[pear, fig], [plum, kiwi], [apple]] | [[pear, fig, plum], [plum, kiwi, apple]] | (kiwi, apple) | IndexedValue(index=0, value=pear) | [pear, fig, apple] | 4.0"
// stdout: "[kiwi, apple] | [fig, plum, kiwi, apple] | 2 | [pear, plum, kiwi, apple] | 12 | applek"
// stdout: "java.util.NoSuchElementException | java.lang.UnsupportedOperationException: Empty collection can't be reduced. | java.util.NoSuchElementException: List is empty. | java.lang.IllegalArgumentException: List has more than one element. | java.util.NoSuchElementException: Collection contains no element matching the predicate. | java.util.NoSuchElementException: List contains no element matching the predicate."
// stdout: "java.util.NoSuchElementException: Collection is empty. | java.lang.IllegalArgumentException: Collection contains more than one matching element. | java.lang.IllegalArgumentException: size 0 must be greater than zero. | java.util.NoSuchElementException: Collection is empty. | java.util.NoSuchElementException: Progression 1..0 is empty. | java.lang.UnsupportedOperationException: Empty array can't be reduced."
// stdout: "++m+m++++++++[5, 9] | 14 | (1, 2) | [4, 8]"
// stdout: "0 | java.lang.IllegalStateException: This sequence can be consumed only once. | java.util.NoSuchElementException: Sequence is empty. | (1, b, null)"
// exit: 0

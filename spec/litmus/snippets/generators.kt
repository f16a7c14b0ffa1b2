// What sequence { } and iterator { } run, and when.
fun <T> orders(items: List<T>): Sequence<List<T>> = sequence {
    if (items.size <= 1) yield(items) else for (head in items) yieldAll(orders(items - head).map { listOf(head) + it })
}

suspend fun SequenceScope<Int>.countDown(from: Int) {
    if (from == 0) return
    try { yield(from); countDown(from - 1) } finally { println("left $from") }
}

class Loud(private var left: Int) : Iterator<Int> {
    override fun hasNext(): Boolean { println("hasNext $left"); return left > 0 }
    override fun next(): Int { println("next"); check(left != 1) { "last" }; return left-- }
}

fun main() {
    println(orders(listOf(1, 2, 3)).toList())
    println(sequence { countDown(3) }.toList())
    println(sequence { countDown(3) }.first())
    val fibonacci: Sequence<Long> = sequence {
        var pair = 0L to 1L
        yield(0)
        while (true) { yield(pair.second); pair = pair.second to pair.first + pair.second }
    }
    println(fibonacci.drop(60).first())
    println(fibonacci.first() == 0L)

    val failing = iterator { yield("a"); error("broken") }
    println("${failing.hasNext()} ${failing.hasNext()} ${failing.next()}")
    repeat(2) { println(runCatching { failing.hasNext() }) }
    val empty = iterator<Int> { println("runs once") }
    repeat(2) { println(runCatching { empty.next() }) }

    val loud = iterator { try { yieldAll(Loud(0)); yieldAll(Loud(2)) } catch (e: Exception) { println("not here") } }
    println(loud.next())
    println(runCatching { loud.next() })
    println(sequence { for (n in sequence { yield(1); yield(null) }) { yield(n); yieldAll(emptyList()); yieldAll(5..6) } }.toList())
    println(sequence { listOf(1, 2).forEach { yield(it * 2) } }.sum())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]]"
// stdout: "left 1"
// stdout: "left 2"
// stdout: "left 3"
// stdout: "[3, 2, 1]"
// stdout: "3"
// stdout: "1548008755920"
// stdout: "true"
// stdout: "true true a"
// stdout: "Failure(java.lang.IllegalStateException: broken)"
// stdout: "Failure(java.lang.IllegalStateException: Iterator has failed.)"
// stdout: "runs once"
// stdout: "Failure(java.util.NoSuchElementException)"
// stdout: "Failure(java.util.NoSuchElementException)"
// stdout: "hasNext 0"
// stdout: "hasNext 2"
// stdout: "next"
// stdout: "2"
// stdout: "hasNext 1"
// stdout: "next"
// stdout: "Failure(java.lang.IllegalStateException: last)"
// stdout: "[1, 5, 6, null, 5, 6]"
// stdout: "6"
// exit: 0

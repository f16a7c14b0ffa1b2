fun <T> permutations(items: List<T>): Sequence<List<T>> = sequence {
    if (items.size <= 1) {
        yield(items)
    } else {
        for (head in items) {
            yieldAll(permutations(items - head).map { listOf(head) + it })
        }
    }
}

fun main() {
    permutations("tea".toList()).forEach { println(it.joinToString("")) }
}

fun task(name: String, steps: Int): Iterator<Unit> = iterator {
    for (i in 1..steps) {
        println("$name step $i")
        yield(Unit)
    }
    println("$name done")
}

fun main() {
    val ready = ArrayDeque(listOf(task("laundry", 2), task("essay", 3), task("tea", 1)))
    while (ready.isNotEmpty()) {
        val current = ready.removeFirst()
        if (current.hasNext()) {
            current.next()
            ready.addLast(current)
        }
    }
}

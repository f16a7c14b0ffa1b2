import kotlinx.coroutines.*

class Statistics {
    private val lock = Any()
    private var total = 0L
    private var samples = 0

    fun record(value: Int) {
        synchronized(lock) {
            total += value
            samples++
        }
    }

    fun mean() = synchronized(lock) { total.toDouble() / samples }
}

fun main() = runBlocking {
    val stats = Statistics()
    (1..2000).map { launch(Dispatchers.Default) { stats.record(it) } }.joinAll()
    println("Mean = ${stats.mean()}")
}

import kotlinx.coroutines.*

suspend fun sum(numbers: IntArray, from: Int, to: Int): Long = coroutineScope {
    if (to - from <= 1000) {
        (from until to).sumOf { numbers[it].toLong() }
    } else {
        val middle = (from + to) / 2
        val left = async { sum(numbers, from, middle) }
        val right = async { sum(numbers, middle, to) }
        left.await() + right.await()
    }
}

fun main() = runBlocking(Dispatchers.Default) {
    val numbers = IntArray(20_000) { it % 97 }
    println("Sum = ${sum(numbers, 0, numbers.size)}")
}

import kotlinx.coroutines.*

fun isPrime(n: Int) = n > 1 && (2..Math.sqrt(n.toDouble()).toInt()).none { n % it == 0 }

fun main() = runBlocking {
    var largest = 2
    val search = launch(Dispatchers.Default) {
        for (candidate in 3..Int.MAX_VALUE) {
            ensureActive()
            if (isPrime(candidate)) largest = candidate
        }
    }
    delay(200)
    search.cancelAndJoin()
    println("Largest prime found in time: $largest")
}

import kotlinx.coroutines.*

fun legacyQuery(): String {
    Thread.sleep(1500)
    return "42 rows"
}

fun main() = runBlocking {
    val plain = withTimeoutOrNull(300) { legacyQuery() }
    println("Called directly: $plain")

    val interruptible = withTimeoutOrNull(300) {
        runInterruptible(Dispatchers.IO) { legacyQuery() }
    }
    println("With runInterruptible: $interruptible")
}

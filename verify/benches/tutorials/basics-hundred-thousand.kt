import kotlinx.coroutines.*

// Try doing this with 100,000 threads!
fun main() = runBlocking {
    var awake = 0
    val sleepers = List(100_000) {
        launch {
            delay(2000)
            awake++
        }
    }
    sleepers.joinAll()
    println("$awake coroutines woke up")
}

import kotlinx.coroutines.*

@Volatile
private var running = true

fun main() = runBlocking {
    val worker = async(Dispatchers.Default) {
        var spins = 0L
        while (running) spins++
        spins
    }
    delay(100)
    running = false
    println("Worker saw the flag after ${worker.await()} spins")
}

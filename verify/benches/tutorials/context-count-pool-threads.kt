import kotlinx.coroutines.*
import java.util.concurrent.ConcurrentHashMap

suspend fun threadsUsedBy(dispatcher: CoroutineDispatcher): Int {
    val names = ConcurrentHashMap.newKeySet<String>()
    withContext(dispatcher) {
        repeat(100) {
            launch {
                names.add(Thread.currentThread().name)
                Thread.sleep(40)
            }
        }
    }
    return names.size
}

fun main() = runBlocking {
    println("Cores: ${Runtime.getRuntime().availableProcessors()}")
    println("Default: ${threadsUsedBy(Dispatchers.Default)} threads")
    println("IO: ${threadsUsedBy(Dispatchers.IO)} threads")
}

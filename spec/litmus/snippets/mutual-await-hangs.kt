// Two lazy values that need each other.
import kotlinx.coroutines.*

lateinit var config: Deferred<String>
lateinit var client: Deferred<String>

fun main() = runBlocking {
    println(runCatching { config }.exceptionOrNull())
    config = async(start = CoroutineStart.LAZY) { println("config needs client"); client.await() }
    client = async(start = CoroutineStart.LAZY) { println("client needs config"); config.await() }
    println(config.await())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "kotlin.UninitializedPropertyAccessException: lateinit property config has not been initialized"
// stdout: "config needs client"
// stdout: "client needs config"
// exit: 3

import kotlinx.coroutines.*
import kotlinx.coroutines.future.future
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit

class Translator : AutoCloseable {
    private val scope = CoroutineScope(SupervisorJob() + Dispatchers.IO)

    suspend fun translate(word: String): String {
        delay(250)
        return word.reversed()
    }

    fun translateAsync(word: String): CompletableFuture<String> = scope.future { translate(word) }

    override fun close() = scope.cancel()
}

fun main() {
    Translator().use { println(it.translateAsync("drawer").get(2, TimeUnit.SECONDS)) }
}

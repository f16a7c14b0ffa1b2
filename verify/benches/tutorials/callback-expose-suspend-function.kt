import kotlinx.coroutines.*
import java.util.concurrent.CountDownLatch

suspend fun forecast(city: String): String {
    delay(200)
    return if (city.isBlank()) throw IllegalArgumentException("no city") else "Drizzle in $city"
}

@OptIn(DelicateCoroutinesApi::class)
fun forecastAsync(city: String, callback: (Result<String>) -> Unit): Job =
    GlobalScope.launch { callback(runCatching { forecast(city) }) }

fun main() {
    val latch = CountDownLatch(2)
    for (city in listOf("Bergen", "")) {
        forecastAsync(city) { result ->
            println(result.fold({ it }, { "Error: ${it.message}" }))
            latch.countDown()
        }
    }
    latch.await()
}

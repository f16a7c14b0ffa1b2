import kotlinx.coroutines.*
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.seconds

suspend fun forecast(city: String): String {
    delay(if (city == "Nuuk") 3.seconds else 250.milliseconds)
    return "sunny"
}

suspend fun main() {
    for (city in listOf("Porto", "Nuuk", "Split")) {
        val weather = withTimeoutOrNull(1.seconds) { forecast(city) } ?: "unknown"
        println("$city: $weather")
    }
}

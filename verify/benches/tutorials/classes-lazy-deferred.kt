import kotlinx.coroutines.*

class Settings(scope: CoroutineScope) {
    private val values: Deferred<Map<String, String>> by lazy {
        scope.async {
            println("Loading settings (once)")
            delay(300)
            mapOf("theme" to "dark", "font" to "14")
        }
    }

    suspend fun read(key: String) = values.await()[key]
}

fun main() = runBlocking {
    val settings = Settings(this)
    println("Created")
    println(settings.read("theme"))
    println(settings.read("font"))
    println(settings.read("volume"))
}

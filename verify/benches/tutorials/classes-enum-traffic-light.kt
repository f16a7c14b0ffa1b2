import kotlinx.coroutines.*

enum class Light(val millis: Long) {
    RED(600), GREEN(500), AMBER(200);

    fun next() = entries[(ordinal + 1) % entries.size]
}

fun main() = runBlocking {
    val signal = launch {
        var light = Light.RED
        while (true) {
            println(light.name.lowercase())
            delay(light.millis)
            light = light.next()
        }
    }
    delay(2200)
    signal.cancel()
}

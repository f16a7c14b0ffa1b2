import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking

suspend fun translate(word: String): String {
    delay(200)
    return mapOf("cat" to "gato", "dog" to "perro")[word] ?: "???"
}

// for callers that know nothing about coroutines
fun translateBlocking(word: String): String = runBlocking { translate(word) }

fun main() {
    for (word in arrayOf("cat", "dog", "otter")) {
        println("${word.padEnd(6)} -> ${translateBlocking(word)}")
    }
}

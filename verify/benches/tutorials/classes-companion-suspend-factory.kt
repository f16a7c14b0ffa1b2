import kotlinx.coroutines.*

// Constructors cannot suspend, so use a factory
class Dictionary private constructor(private val words: Set<String>) {
    operator fun contains(word: String) = word in words

    companion object {
        private const val LOAD_TIME = 350L

        suspend fun load(): Dictionary {
            delay(LOAD_TIME)
            return Dictionary(setOf("receive", "separate"))
        }
    }
}

fun main() = runBlocking {
    val dictionary = Dictionary.load()
    println("receive" in dictionary)
    println("seperate" in dictionary)
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

// Why does this crash?
fun thumbnails() = flow {
    withContext(Dispatchers.Default) {
        emit("cat.png")
        emit("dog.png")
    }
}

fun main() = runBlocking {
    thumbnails().collect { println(it) }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun planets(): Flow<String> = flow {
    println("Telescope opened")
    for (name in listOf("Mercury", "Venus", "Mars")) {
        delay(150)
        emit(name)
    }
}

fun main() = runBlocking {
    val sky = planets()
    println("Nothing has happened yet")
    sky.collect { println("Alice sees $it") }
    sky.collect { println("Bob sees $it") }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val name = MutableStateFlow("Ines")
    val age = MutableStateFlow(31)
    val job = launch {
        name.collect { println("name = $it") }
        age.collect { println("age = $it") } // why is this never printed?
    }
    delay(100)
    name.value = "Ivo"
    age.value = 32
    delay(100)
    job.cancel()
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val sizes = flowOf("S", "M", "L").onEach { delay(110) }
    val colours = flowOf("red", "green", "blue", "black").onEach { delay(170) }

    println("--- zip ---")
    sizes.zip(colours) { s, c -> "$c/$s" }.collect(::println)

    println("--- combine ---")
    sizes.combine(colours) { s, c -> "$c/$s" }.collect(::println)
}

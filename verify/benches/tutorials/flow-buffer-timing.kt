import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlin.system.measureTimeMillis

val pancakes = (1..4).asFlow().onEach {
    delay(200)
    println("Cooked pancake $it")
}

suspend fun eat(n: Int) {
    delay(350)
    println("Ate pancake $n")
}

fun main() = runBlocking {
    val plain = measureTimeMillis { pancakes.collect(::eat) }
    val buffered = measureTimeMillis { pancakes.buffer().collect(::eat) }
    println("Without buffer: $plain ms, with buffer: $buffered ms")
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val blinker = launch {
        while (isActive) {
            println("  blink")
            delay(130)
        }
    }
    sequence { repeat(3) { Thread.sleep(200); yield(it) } }.forEach { println("sequence $it") }
    flow { repeat(3) { delay(200); emit(it) } }.collect { println("flow $it") }
    blinker.cancel()
}

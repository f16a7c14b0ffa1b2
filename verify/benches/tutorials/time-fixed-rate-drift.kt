import kotlinx.coroutines.*
import kotlin.system.measureTimeMillis

fun main() = runBlocking {
    val period = 300L
    val begin = System.currentTimeMillis()
    repeat(5) { frame ->
        println("Frame $frame at ${System.currentTimeMillis() - begin} ms")
        val work = measureTimeMillis { delay(40L + frame * 30) }
        delay((period - work).coerceAtLeast(0))
    }
}

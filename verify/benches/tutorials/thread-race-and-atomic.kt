import java.util.concurrent.atomic.AtomicInteger
import kotlin.concurrent.thread

class Turnstile {
    var plain = 0
    var guarded = 0
    val atomic = AtomicInteger()

    @Synchronized
    fun addGuarded() { guarded++ }
}

fun main() {
    val t = Turnstile()
    (1..4).map {
        thread {
            repeat(10_000) {
                t.plain++
                t.addGuarded()
                t.atomic.incrementAndGet()
            }
        }
    }.forEach { it.join() }
    println("plain=${t.plain} synchronized=${t.guarded} atomic=${t.atomic}")
}

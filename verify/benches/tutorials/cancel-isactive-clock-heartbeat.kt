import kotlinx.coroutines.*

const val BEAT_NANOS = 200_000_000L

fun main() = runBlocking {
    val metronome = launch(Dispatchers.Default) {
        var lastBeat = System.nanoTime()
        var tick = true
        while (isActive) {
            if (System.nanoTime() - lastBeat > BEAT_NANOS) {
                println(if (tick) "tick" else "tock")
                tick = !tick
                lastBeat = System.nanoTime()
            }
        }
    }
    delay(900)
    metronome.cancelAndJoin()
    println("silence")
}

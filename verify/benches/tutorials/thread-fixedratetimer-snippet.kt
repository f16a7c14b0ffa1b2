import kotlin.concurrent.fixedRateTimer

var beats = 0
val metronome = fixedRateTimer("metronome", initialDelay = 0L, period = 250L) {
    println(if (beats++ % 2 == 0) "tick" else "tock")
}
Thread.sleep(1100)
metronome.cancel()

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.awaitClose
import kotlinx.coroutines.flow.*
import kotlin.concurrent.thread

class StepSensor {
    @Volatile private var running = false

    fun start(onStep: (Int) -> Unit) {
        running = true
        thread {
            var steps = 0
            while (running) {
                onStep(++steps)
                Thread.sleep(100)
            }
        }
    }

    fun stop() { running = false }
}

fun StepSensor.steps(): Flow<Int> = callbackFlow {
    start { trySend(it) }
    awaitClose {
        println("Sensor released")
        stop()
    }
}

fun main() = runBlocking {
    StepSensor().steps().take(5).collect { println("Steps: $it") }
}

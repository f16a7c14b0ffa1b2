// Members imported from objects, and a loop that reads the wrong isActive.
import kotlinx.coroutines.*
import kotlinx.coroutines.Dispatchers.Unconfined
import kotlinx.coroutines.CoroutineStart.*

suspend fun work(stop: () -> Boolean) {
    var rounds = 0
    do {
        rounds++
        if (rounds == 2) continue
        print("r$rounds ")
    } while (!stop() && rounds < 4)
    println()
}

fun main() = runBlocking<Unit> {
    launch(Unconfined, ATOMIC) {
        cancel()
        work { !NonCancellable.isActive }
        work { !isActive }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "r1 r3 r4 "
// stdout: "r1 "
// exit: 0

// A race that takes the first value and cancels the losers.
import kotlinx.coroutines.*

suspend fun <T> race(vararg racers: suspend () -> T): T = coroutineScope {
    val winner = CompletableDeferred<T>()
    racers.forEachIndexed { index, racer ->
        launch { if (winner.complete(racer())) println("racer $index won") }
            .invokeOnCompletion { cause -> cause?.let { println("racer $index lost") } }
    }
    winner.await().also { coroutineContext.cancelChildren() }
}

fun main() = runBlocking {
    val slow = suspend { delay(400); "slow" }
    println(race(slow, { delay(100); "fast" }, { awaitCancellation() }))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "racer 1 won"
// stdout: "racer 0 lost"
// stdout: "racer 2 lost"
// stdout: "fast"
// exit: 0

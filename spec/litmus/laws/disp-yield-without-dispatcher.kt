// DISP-1, CAN-4: with no dispatcher, yield and a resume go on in place.
package laws.disp_yield_without_dispatcher

import kotlinx.coroutines.*

suspend fun main() {
    yield()
    println("yield returns")
    println(awaitAll<Int>())
    try {
        coroutineScope {
            val scope = coroutineContext.job
            val gate = CompletableDeferred<Int>()
            launch(Dispatchers.Unconfined) { delay(100); gate.complete(1); println("after complete") }
            println("got ${gate.await()}")
            scope.cancel()
            yield()
        }
    } catch (e: CancellationException) {
        println("yield checks")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "yield returns"
// stdout: "[]"
// stdout: "got 1"
// stdout: "after complete"
// stdout: "yield checks"
// exit: 0

// limitedParallelism(1) lets another coroutine in at each suspension.
import kotlinx.coroutines.*

val confined = Dispatchers.IO.limitedParallelism(1)
var stock = 1

suspend fun buy(who: String, after: Long) = withContext(confined) {
    delay(after)
    if (stock > 0) {
        delay(300)
        stock -= 1
        println("$who bought, stock $stock")
    }
}

fun main() = runBlocking {
    joinAll(launch { buy("ann", 0) }, launch { buy("bob", 150) })
    println(confined)
    println(runCatching { Dispatchers.Default.limitedParallelism(0) })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "ann bought, stock 0"
// stdout: "bob bought, stock -1"
// stdout: "Dispatchers.IO.limitedParallelism(1)"
// stdout: "Failure(java.lang.IllegalArgumentException: Expected positive parallelism level, but got 0)"
// exit: 0

// Coroutines capture a for loop's value, but share a while loop's var.
import kotlinx.coroutines.*

fun main() = runBlocking {
    coroutineScope { for (i in 1..3) launch { print("for$i ") } }
    coroutineScope {
        var i = 0
        while (i < 3) {
            val copy = i
            launch { print("while$i/$copy ") }
            i++
        }
    }
    println()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "for1 for2 for3 while3/0 while3/1 while3/2 "
// exit: 0

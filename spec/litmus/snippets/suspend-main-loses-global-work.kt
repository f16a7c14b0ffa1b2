// `suspend fun main` ends without waiting for GlobalScope.
import kotlinx.coroutines.*

suspend fun main(args: Array<String>): Unit = coroutineScope {
    GlobalScope.launch { delay(900); println("never printed") }
    launch { delay(100); println("child") }
    println("body ends, ${args.isEmpty()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body ends, true"
// stdout: "child"
// exit: 0

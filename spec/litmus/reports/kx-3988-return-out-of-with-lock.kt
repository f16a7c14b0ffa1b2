// Situation of Kotlin/kotlinx.coroutines#3988: a return from inside withLock must still unlock.
package reports.kx_3988_return_out_of_with_lock

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

val guard = Mutex()
var cached: String? = null

suspend fun token(): String {
    guard.withLock {
        cached?.let { return "$it (cached)" }
        delay(50)
        cached = "abc"
    }
    return "abc (fresh)"
}

fun main() = runBlocking<Unit> {
    List(3) { async { token() } }.awaitAll().forEach { println(it) }
    println("locked=${guard.isLocked}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "abc (fresh)"
// stdout: "abc (cached)"
// stdout: "abc (cached)"
// stdout: "locked=false"
// exit: 0

// SEL-3: the timer of onTimeout starts afresh with each select, so it measures the gap between elements.
package laws.sel_timeout_batches

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*

fun main() = runBlocking<Unit> {
    val keys = produce {
        for ((key, gap) in listOf("c" to 0L, "a" to 120L, "t" to 120L, "o" to 400L, "x" to 60L)) { delay(gap); send(key) }
    }
    var word = ""
    whileSelect {
        keys.onReceiveCatching { result ->
            word += result.getOrNull() ?: "."
            !result.isClosed
        }
        onTimeout(250) { println("word $word"); word = ""; true }
    }
    println("rest $word")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "word cat"
// stdout: "rest ox."
// exit: 0

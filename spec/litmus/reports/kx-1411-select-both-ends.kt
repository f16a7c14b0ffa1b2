// Situation of Kotlin/kotlinx.coroutines#1411: a select that offers both ends of one channel is refused.
package reports.kx_1411_select_both_ends

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*

fun main() = runBlocking<Unit> {
    val line = Channel<String>()
    launch { delay(100); println("peer heard ${line.receive()}") }
    try {
        val what = select<String> {
            line.onSend("hello") { "spoke" }
            line.onReceive { "heard $it" }
            onTimeout(400) { "nobody" }
        }
        println(what)
    } catch (e: IllegalStateException) {
        println("refused with ${e::class.simpleName}")
        coroutineContext.cancelChildren()
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "refused with IllegalStateException"
// exit: 0

// SEL-1: while several clauses are ready, select always takes the one written first.
package laws.sel_bias_to_first_clause

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*

fun main() = runBlocking<Unit> {
    val urgent = Channel<Int>(4)
    val routine = Channel<Int>(4)
    repeat(2) { routine.send(it); urgent.send(it) }
    repeat(5) {
        println(select<String> {
            urgent.onReceive { "urgent $it" }
            routine.onReceive { "routine $it" }
            onTimeout(0) { "idle" }
        })
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "urgent 0"
// stdout: "urgent 1"
// stdout: "routine 0"
// stdout: "routine 1"
// stdout: "idle"
// exit: 0

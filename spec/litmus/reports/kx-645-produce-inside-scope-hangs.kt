// Situation of Kotlin/kotlinx.coroutines#645: a scope cannot return a producer that waits for a receiver, so it hangs.
package reports.kx_645_produce_inside_scope_hangs

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun pages(room: Int): ReceiveChannel<Int> = coroutineScope {
    produce(capacity = room) {
        for (page in 1..2) { println("offering $page"); send(page) }
    }
}

fun main() = runBlocking<Unit> {
    println(pages(room = 2).toList())
    println(pages(room = 1).toList())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "offering 1"
// stdout: "offering 2"
// stdout: "[1, 2]"
// stdout: "offering 1"
// stdout: "offering 2"
// exit: 3

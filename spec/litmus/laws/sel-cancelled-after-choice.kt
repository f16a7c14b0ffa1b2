// SEL-1, CHAN-5: a select cancelled between its choice and its turn skips the clause and reports the element.
package laws.sel_cancelled_after_choice

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*

fun main() = runBlocking<Unit> {
    val mail = Channel<String> { println("undelivered $it") }
    val reader = launch {
        try {
            select<Unit> {
                mail.onReceive { println("read $it") }
                onTimeout(500) { println("bored") }
            }
        } finally {
            println("reader ends")
        }
    }
    yield()
    mail.send("postcard")
    println("send returned")
    reader.cancelAndJoin()
    println("anyone there: ${mail.trySend("letter").isSuccess}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "send returned"
// stdout: "undelivered postcard"
// stdout: "reader ends"
// stdout: "anyone there: false"
// exit: 0

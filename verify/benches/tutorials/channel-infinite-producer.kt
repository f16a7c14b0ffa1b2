import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

@OptIn(ExperimentalCoroutinesApi::class)
fun CoroutineScope.ticketMachine(): ReceiveChannel<String> = produce {
    var n = 1
    try {
        while (true) send("T-" + (n++).toString().padStart(3, '0'))
    } finally {
        println("Machine switched off")
    }
}

fun main() = runBlocking {
    val tickets = ticketMachine()
    repeat(4) { println("Now serving ${tickets.receive()}") }
    tickets.cancel()
}

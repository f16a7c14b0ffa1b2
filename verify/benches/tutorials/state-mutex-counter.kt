import kotlinx.coroutines.*
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock

val lock = Mutex()
var ticketsSold = 0

suspend fun main() {
    coroutineScope {
        repeat(10) {
            launch(Dispatchers.Default) {
                repeat(1000) {
                    lock.withLock { ticketsSold += 1 }
                }
            }
        }
    }
    println("Tickets sold: $ticketsSold")
}

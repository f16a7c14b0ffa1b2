import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.selects.*

@OptIn(ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val bids = Channel<Int>()
    launch {
        for (bid in listOf(100, 120, 155)) {
            delay(200)
            bids.send(bid)
        }
    }
    var highest = 0
    whileSelect {
        bids.onReceive { highest = it; println("Bid: $it"); true }
        onTimeout(500) { false }
    }
    println("Sold for $highest")
}

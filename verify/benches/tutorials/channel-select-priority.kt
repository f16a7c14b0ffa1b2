import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.selects.select

fun main() = runBlocking {
    val urgent = Channel<String>(5)
    val routine = Channel<String>(5)
    routine.send("check-up")
    routine.send("flu jab")
    urgent.send("broken arm")
    launch { delay(150); urgent.send("burn") }
    repeat(4) {
        val next = select<String> {
            urgent.onReceive { "URGENT $it" }
            routine.onReceive { "routine $it" }
        }
        println(next)
        delay(100)
    }
}

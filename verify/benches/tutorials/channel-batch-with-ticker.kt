import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.select

@OptIn(ObsoleteCoroutinesApi::class, ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val events = produce { repeat(10) { delay(70); send("e$it") } }
    val flush = ticker(250)
    val batch = mutableListOf<String>()
    var open = true
    while (open) {
        select<Unit> {
            events.onReceiveCatching { result ->
                val event = result.getOrNull()
                if (event == null) open = false else batch.add(event)
            }
            flush.onReceive {
                println("Uploading $batch")
                batch.clear()
            }
        }
    }
    flush.cancel()
    println("Final upload $batch")
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.selects.select

fun main() = runBlocking {
    val tills = List(2) { Channel<Int>() }
    tills.forEachIndexed { index, till ->
        launch {
            for (customer in till) {
                println("Till $index serves customer $customer")
                delay(100L + index * 130)
            }
        }
    }
    for (customer in 1..7) {
        select<Unit> { tills.forEach { it.onSend(customer) {} } }
    }
    tills.forEach { it.close() }
}

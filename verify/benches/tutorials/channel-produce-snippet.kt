import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

runBlocking {
    val days = produce(capacity = 1) {
        for (day in listOf("Mon", "Tue", "Wed")) {
            send(day)
            delay(100)
        }
    }
    days.consumeEach { println("Today is $it") }
}

import kotlinx.coroutines.*
import java.io.IOException

suspend fun bookHoliday() = coroutineScope {
    launch {
        try {
            delay(2000)
            println("Hotel booked")
        } catch (e: CancellationException) {
            println("Hotel booking abandoned")
            throw e
        }
    }
    launch {
        delay(300)
        throw IOException("Airline is offline")
    }
}

fun main() = runBlocking<Unit> {
    try {
        bookHoliday()
    } catch (e: IOException) {
        println("No holiday: ${e.message}")
    }
}

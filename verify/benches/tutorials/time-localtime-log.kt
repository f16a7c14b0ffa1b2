import kotlinx.coroutines.*
import java.time.LocalTime
import java.time.format.DateTimeFormatter

private val formatter = DateTimeFormatter.ofPattern("HH:mm:ss.SSS")
fun log(text: String) = println("${LocalTime.now().format(formatter)} $text")

fun main() = runBlocking {
    log("Laundry day")
    val washer = launch { delay(1000); log("Washer finished") }
    launch {
        washer.join()
        delay(500)
        log("Dryer finished")
    }
    log("Reading a book")
}

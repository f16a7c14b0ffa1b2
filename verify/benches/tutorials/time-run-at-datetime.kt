import kotlinx.coroutines.*
import java.time.LocalDateTime
import java.time.temporal.ChronoUnit

fun CoroutineScope.runAt(time: LocalDateTime, task: () -> Unit) = launch {
    delay(ChronoUnit.MILLIS.between(LocalDateTime.now(), time))
    task()
}

fun main() = runBlocking {
    val now = LocalDateTime.now()
    runAt(now.plusSeconds(2)) { println("Stretch your legs") }
    runAt(now.plusSeconds(1)) { println("Drink some water") }
    println("Reminders set on ${now.dayOfWeek}")
}

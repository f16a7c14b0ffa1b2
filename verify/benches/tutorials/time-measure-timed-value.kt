import kotlinx.coroutines.*
import kotlin.time.measureTimedValue

suspend fun countVotes(district: Int): Int {
    delay(district * 120L)
    return district * 1_037
}

suspend fun main() = coroutineScope {
    val (votes, took) = measureTimedValue {
        (1..4).map { async { countVotes(it) } }.awaitAll().sum()
    }
    println("Counted $votes votes in $took")
}

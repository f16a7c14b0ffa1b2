import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlin.time.Duration.Companion.milliseconds

private val cities = listOf("Lisbon", "Lille", "Lima", "Linz", "London")

@OptIn(FlowPreview::class, ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val typing = flow {
        for ((text, pause) in listOf("l" to 80L, "li" to 500L, "lis" to 60L, "lisb" to 500L)) {
            emit(text)
            delay(pause)
        }
    }
    typing.debounce(300.milliseconds)
        .filter { it.length >= 2 }
        .distinctUntilChanged()
        .mapLatest { query ->
            delay(50)
            query to cities.filter { it.startsWith(query, ignoreCase = true) }
        }
        .collect { (query, hits) -> println("$query -> $hits") }
}

import kotlinx.coroutines.*
import kotlin.random.Random

class Snail(val name: String) {
    suspend fun crawl(distance: Int) {
        repeat(distance) { delay(Random.nextLong(50, 250)) }
    }
}

fun main() = runBlocking {
    val podium = mutableListOf<Snail>()
    listOf("Turbo", "Slick", "Gus").map(::Snail).map { snail ->
        launch {
            snail.crawl(5)
            podium += snail
        }
    }.joinAll()
    podium.forEachIndexed { i, snail -> println("${i + 1}. ${snail.name}") }
}

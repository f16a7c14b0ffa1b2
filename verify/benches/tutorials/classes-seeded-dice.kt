import kotlinx.coroutines.*
import kotlin.random.Random

class Die(seed: Int, private val sides: Int = 6) {
    private val random = Random(seed)

    suspend fun roll(): Int {
        delay(20)
        return random.nextInt(1, sides + 1)
    }
}

fun main() = runBlocking {
    val rolls = (1..3).map { seed ->
        async {
            val die = Die(seed)
            List(10) { die.roll() }
        }
    }.awaitAll().flatten()
    rolls.groupingBy { it }.eachCount().toSortedMap().forEach { (face, count) ->
        println("$face ${"#".repeat(count)}")
    }
}

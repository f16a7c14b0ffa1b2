import kotlinx.coroutines.*

val scoreContext = Dispatchers.Default.limitedParallelism(1)
var score = 0

fun main() = runBlocking {
    coroutineScope {
        repeat(5_000) {
            launch(Dispatchers.Default) {
                val points = it % 3
                withContext(scoreContext) { score += points }
            }
        }
    }
    println("Final score: $score")
}

import kotlinx.coroutines.*

fun main() = runBlocking {
    val miner = launch(Dispatchers.Default) {
        for (block in 1..4) {
            val until = System.currentTimeMillis() + 250
            while (System.currentTimeMillis() < until) {
                // burning CPU, never suspending
            }
            println("Mined block $block")
        }
    }
    delay(400)
    println("Asking the miner to stop")
    miner.cancelAndJoin()
    println("It only stopped when it was finished")
}

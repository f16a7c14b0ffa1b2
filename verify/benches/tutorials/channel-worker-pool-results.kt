import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun collatzSteps(n: Long) = generateSequence(n) { if (it == 1L) null else if (it % 2 == 0L) it / 2 else 3 * it + 1 }.count() - 1

fun main() = runBlocking {
    val tasks = Channel<Long>(Channel.BUFFERED)
    val results = Channel<Pair<Long, Int>>()
    launch {
        for (n in 1L..30L) tasks.send(n)
        tasks.close()
    }
    val workers = (1..4).map {
        launch(Dispatchers.Default) {
            for (n in tasks) results.send(n to collatzSteps(n))
        }
    }
    launch {
        workers.joinAll()
        results.close()
    }
    println("Longest: ${results.toList().maxBy { it.second }}")
}

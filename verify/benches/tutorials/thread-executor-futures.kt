import java.util.concurrent.Callable
import java.util.concurrent.Executors
import java.util.concurrent.TimeUnit

fun main() {
    val pool = Executors.newFixedThreadPool(2)
    val futures = listOf("north", "south", "east", "west").map { region ->
        pool.submit(Callable {
            Thread.sleep(200)
            println("$region counted on ${Thread.currentThread().name}")
            region.length * 100
        })
    }
    println("Votes: ${futures.sumOf { it.get() }}")
    pool.shutdown()
    println("Terminated: ${pool.awaitTermination(2, TimeUnit.SECONDS)}")
}

import java.util.concurrent.Executors
import java.util.concurrent.TimeUnit

fun main() {
    val scheduler = Executors.newScheduledThreadPool(1)
    var polls = 0
    val polling = scheduler.scheduleAtFixedRate({ println("Poll ${++polls}") }, 0, 300, TimeUnit.MILLISECONDS)
    scheduler.schedule(Runnable {
        polling.cancel(false)
        println("Polling stopped")
        scheduler.shutdown()
    }, 1, TimeUnit.SECONDS)
    scheduler.awaitTermination(5, TimeUnit.SECONDS)
}

import java.util.concurrent.ArrayBlockingQueue
import kotlin.concurrent.thread

private const val STOP = -1

fun main() {
    val rack = ArrayBlockingQueue<Int>(2)
    val washer = thread {
        for (plate in 1..5) {
            rack.put(plate)
            println("Washed plate $plate")
        }
        rack.put(STOP)
    }
    val dryer = thread {
        while (true) {
            val plate = rack.take()
            if (plate == STOP) break
            Thread.sleep(120)
            println("Dried plate $plate")
        }
    }
    washer.join()
    dryer.join()
}

import java.util.concurrent.CountDownLatch
import kotlin.concurrent.thread

fun main() {
    val checks = mapOf("fuel" to 300L, "radio" to 100L, "doors" to 200L)
    val latch = CountDownLatch(checks.size)
    checks.forEach { (name, millis) ->
        thread {
            Thread.sleep(millis)
            println("$name OK")
            latch.countDown()
        }
    }
    println("Waiting for ${latch.count} checks")
    latch.await()
    println("Cleared for take-off")
}

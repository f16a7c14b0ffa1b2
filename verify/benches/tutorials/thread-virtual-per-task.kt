import java.util.concurrent.Executors
import java.util.concurrent.atomic.AtomicInteger

fun main() {
    Thread.ofVirtual().name("greeter").start {
        println("virtual? ${Thread.currentThread().isVirtual}")
    }.join()

    val served = AtomicInteger()
    Executors.newVirtualThreadPerTaskExecutor().use { executor ->
        repeat(5_000) {
            executor.execute {
                Thread.sleep(300)
                served.incrementAndGet()
            }
        }
    }
    println("Served ${served.get()} requests")
}

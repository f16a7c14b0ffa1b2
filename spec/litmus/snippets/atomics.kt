// Each operation of the atomics, and an exception that suppresses itself.
import kotlinx.coroutines.*
import java.util.concurrent.atomic.*

fun main() {
    val count = AtomicInteger(5)
    println("${count.getAndSet(7)} ${count.getAndAdd(3)} ${count.addAndGet(-4)} ${count.decrementAndGet()} $count")
    println("${count.compareAndSet(4, 0)} $count ${count.compareAndSet(5, Int.MAX_VALUE)} ${count.incrementAndGet()}")
    val total = AtomicLong(Int.MAX_VALUE.toLong())
    println("${total.addAndGet(2)} ${total.getAndDecrement()} $total")
    val first = Error("first")
    val latest = AtomicReference<Throwable>(first)
    println("${latest.compareAndSet(Error("first"), null)} ${latest.compareAndSet(first, Error("second"))} $latest")
    first.addSuppressed(first)
    first.addSuppressed(latest.get())
    println(first.suppressedExceptions)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "5 7 6 5 5"
// stdout: "false 5 true -2147483648"
// stdout: "2147483649 2147483649 2147483648"
// stdout: "false true java.lang.Error: second"
// stdout: "[java.lang.Error: second]"
// exit: 0

import java.util.concurrent.locks.ReentrantLock
import kotlin.concurrent.thread
import kotlin.concurrent.withLock

class Wallet {
    private val lock = ReentrantLock()
    private val toppedUp = lock.newCondition()
    private var coins = 0

    fun add(n: Int) = lock.withLock {
        coins += n
        println("Wallet has $coins")
        toppedUp.signalAll()
    }

    fun spend(n: Int) = lock.withLock {
        while (coins < n) toppedUp.await()
        coins -= n
        println("Spent $n, $coins left")
    }
}

fun main() {
    val wallet = Wallet()
    val shopper = thread { wallet.spend(25) }
    repeat(3) {
        Thread.sleep(100)
        wallet.add(10)
    }
    shopper.join()
}

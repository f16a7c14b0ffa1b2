import kotlinx.coroutines.*
import java.util.concurrent.locks.ReentrantLock
import kotlin.concurrent.withLock

fun main() {
    val lock = ReentrantLock()
    val accounts = IntArray(4) { 500 }
    runBlocking {
        repeat(3000) { n ->
            launch(Dispatchers.IO) {
                lock.withLock {
                    accounts[n % 4] -= 5
                    accounts[(n + 1) % 4] += 5
                }
            }
        }
    }
    println("${accounts.contentToString()} total=${accounts.sum()}")
}

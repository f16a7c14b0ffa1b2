import kotlinx.coroutines.*
import java.util.concurrent.atomic.AtomicReference

data class Cart(val items: Int = 0, val cents: Long = 0)

fun main() = runBlocking {
    val cart = AtomicReference(Cart())
    withContext(Dispatchers.Default) {
        repeat(1000) {
            launch {
                do {
                    val old = cart.get()
                    val updated = old.copy(items = old.items + 1, cents = old.cents + 250)
                } while (!cart.compareAndSet(old, updated))
            }
        }
    }
    println(cart.get())
}

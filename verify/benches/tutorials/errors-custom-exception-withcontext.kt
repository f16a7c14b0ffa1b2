import kotlinx.coroutines.*

class OutOfStockException(val sku: String, val missing: Int) : Exception("$sku is short by $missing")

suspend fun reserve(sku: String, amount: Int) = withContext(Dispatchers.IO) {
    delay(100)
    if (amount > 4) throw OutOfStockException(sku, amount - 4)
    println("Reserved $amount x $sku")
}

fun main() = runBlocking {
    try {
        reserve("LAMP", 2)
        reserve("DESK", 7)
    } catch (e: OutOfStockException) {
        println("Order ${e.missing} more of ${e.sku}")
        e.printStackTrace()
    } finally {
        println("Basket closed")
    }
}

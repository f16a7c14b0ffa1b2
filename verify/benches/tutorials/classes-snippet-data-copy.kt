data class Order(val id: Int, val paid: Boolean = false)

suspend fun pay(order: Order): Order {
    delay(100)
    return order.copy(paid = true)
}

val orders = runBlocking {
    listOf(Order(1), Order(2)).map { async { pay(it) } }.awaitAll()
}
println(orders)

import java.util.concurrent.CompletableFuture

fun price(item: String, euros: Int): CompletableFuture<Int> = CompletableFuture.supplyAsync {
    Thread.sleep(200)
    println("Priced $item")
    euros
}

fun main() {
    val message = price("flight", 180)
        .thenCombine(price("hotel", 240)) { a, b -> a + b }
        .thenApply { total -> if (total > 400) error("over budget: $total") else "Booked for $total" }
        .exceptionally { "Not booked, ${it.cause?.message}" }
    println(message.join())
}

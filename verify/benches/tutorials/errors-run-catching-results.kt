import kotlinx.coroutines.*

suspend fun fetchInvoice(id: Int): String {
    delay(50L * id)
    require(id % 3 != 0) { "Invoice $id is archived" }
    return "INV-$id"
}

fun main() = runBlocking {
    val results = (1..6).map { async { runCatching { fetchInvoice(it) } } }.awaitAll()
    val (good, bad) = results.partition { it.isSuccess }
    println("Loaded: ${good.map { it.getOrThrow() }}")
    bad.forEach { result -> result.onFailure { println("Skipped: ${it.message}") } }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.future.await
import java.util.concurrent.CompletableFuture

fun legacyLookup(isbn: String): CompletableFuture<String> = CompletableFuture.supplyAsync {
    Thread.sleep(300)
    require(isbn.all(Char::isDigit)) { "bad ISBN $isbn" }
    "Title of $isbn"
}

fun main() = runBlocking {
    launch { repeat(3) { println("still responsive"); delay(120) } }
    println(legacyLookup("12345").await())
    try {
        println(legacyLookup("12x45").await())
    } catch (e: IllegalArgumentException) {
        println("Caught ${e.message}")
    }
}

import kotlinx.coroutines.*

object Turnstile {
    @Volatile
    var entries = 0
}

fun main() {
    runBlocking(Dispatchers.Default) {
        repeat(4) {
            launch { for (i in 1..25_000) Turnstile.entries++ }
        }
    }
    println(if (Turnstile.entries == 100_000) "Lucky this time" else "Lost ${100_000 - Turnstile.entries} entries")
}

import kotlinx.coroutines.*
import kotlinx.coroutines.selects.select

suspend fun <T> race(vararg blocks: suspend () -> T): T = coroutineScope {
    val runners = blocks.map { block -> async { block() } }
    select<T> { runners.forEach { r -> r.onAwait { it } } }
        .also { runners.forEach { r -> r.cancel() } }
}

suspend fun mirror(name: String): String {
    delay((100L..600L).random())
    return name
}

suspend fun main() {
    println("Winner: " + race({ mirror("Oslo") }, { mirror("Tokyo") }, { mirror("Quito") }))
}

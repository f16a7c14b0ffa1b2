// Situation of Kotlin/kotlinx.coroutines#2867: a race built on select waits for the losers unless it cancels them.
package reports.kx_2867_first_result_wins

import kotlinx.coroutines.*
import kotlinx.coroutines.selects.*

suspend fun mirror(name: String, millis: Long): String {
    try {
        delay(millis)
        println("$name answered")
        return name
    } catch (e: CancellationException) {
        println("$name dropped")
        throw e
    }
}

suspend fun fastest(dropLosers: Boolean): String = coroutineScope {
    val calls = listOf(async { mirror("far", 300) }, async { mirror("near", 100) })
    val winner = select<String> { for (call in calls) call.onAwait { it } }
    if (dropLosers) calls.forEach { it.cancel() }
    winner
}

fun main() = runBlocking<Unit> {
    println("winner ${fastest(dropLosers = false)}")
    println("winner ${fastest(dropLosers = true)}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "near answered"
// stdout: "far answered"
// stdout: "winner near"
// stdout: "near answered"
// stdout: "far dropped"
// stdout: "winner near"
// exit: 0

@file:OptIn(ExperimentalCoroutinesApi::class)

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun CoroutineScope.lines() = produce {
    send("The tide comes in")
    send("the tide goes out")
}

fun CoroutineScope.words(input: ReceiveChannel<String>) = produce {
    for (line in input) line.split(Regex("\\s+")).forEach { send(it) }
}

fun CoroutineScope.lowercased(input: ReceiveChannel<String>) = produce {
    for (word in input) send(word.lowercase())
}

fun main() = runBlocking {
    val counts = sortedMapOf<String, Int>()
    for (word in lowercased(words(lines()))) counts.merge(word, 1, Int::plus)
    println(counts)
}

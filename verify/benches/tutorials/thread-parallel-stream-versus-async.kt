import kotlinx.coroutines.*

fun slowCube(n: Int): Int {
    Thread.sleep(100)
    return n * n * n
}

fun main() = runBlocking {
    val input = (1..8).toList()
    val viaStream = input.parallelStream().mapToInt { slowCube(it) }.sum()
    val viaAsync = input.map { async(Dispatchers.Default) { slowCube(it) } }.awaitAll().sum()
    println("stream=$viaStream coroutines=$viaAsync")
}

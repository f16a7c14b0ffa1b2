// A recursive suspending function builds a tree of scopes.
import kotlinx.coroutines.*

suspend fun count(depth: Int): Int = if (depth == 0) 1 else coroutineScope {
    val left = async { count(depth - 1) }
    val right = async { count(depth - 1) }
    left.await() + right.await() + 1
}

fun CoroutineScope.chain(n: Int): Job = launch {
    if (n > 0) chain(n - 1)
    try { awaitCancellation() } finally { print("$n ") }
}

tailrec fun gcd(a: Long, b: Long): Long = if (b == 0L) a else gcd(b, a % b)

fun main() = runBlocking {
    println(count(4))
    val root = chain(3)
    delay(100)
    root.cancelAndJoin()
    println(gcd(1071, 462))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "31"
// stdout: "0 1 2 3 21"
// exit: 0

// Line breaks and semicolons that change, or keep, a program's meaning.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    var x = 1
    if (x > 5) x = x + x
    (1..2).forEach { print("$it ") }
    val y = x
    -1
    val z = (x
        - 1)
    if (y == 0) println("no"); else println("y=$y z=$z")
    val cached: Int? = null
    println(cached
        ?: withContext<Int>(Dispatchers.Unconfined) { 1 } + async<Int> { 2 }.await())
    launch(start = CoroutineStart.UNDISPATCHED)
    {
        println("lambda on the next line") /* a /* nested */ comment */
    }
        // between the links of a chain
        .join()
    when (x) {
        0 -> println("zero")
        (1) -> println("one")
    }
    try { println(x < y || z > (0)) }
    catch (_: Exception) { }
    finally { println("done") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "1 2 y=1 z=0"
// stdout: "3"
// stdout: "lambda on the next line"
// stdout: "one"
// stdout: "false"
// stdout: "done"
// exit: 0

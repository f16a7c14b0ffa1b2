// A template writes each piece before it evaluates the next.
import kotlinx.coroutines.*

fun main() = runBlocking {
    val log = mutableListOf(1)
    println("$log ${log.add(2)} $log")
    println("" + log + log.add(3) + log)
    val answer = async { 42 }
    val text = "$answer gives ${answer.await()}"
    println("${text.contains("{Active}")} ${text.endsWith(" gives 42")}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[1] true [1, 2]"
// stdout: "[1, 2]true[1, 2, 3]"
// stdout: "true true"
// exit: 0

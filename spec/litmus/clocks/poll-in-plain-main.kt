// A loop that polls the clock ends, also outside any coroutine.
import kotlinx.coroutines.*

fun main() {
    val end = System.currentTimeMillis() + 20
    while (System.currentTimeMillis() < end) { }
    println("reached ${System.currentTimeMillis() >= end}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "reached true"
// exit: 0

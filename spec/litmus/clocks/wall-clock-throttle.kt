// The wall clock is far from zero, so a throttle whose last time starts at 0 lets the first call through.
import kotlinx.coroutines.*

var last = 0L

fun tap(label: String) {
    val now = System.currentTimeMillis()
    if (now - last >= 600) {
        last = now
        println("$label accepted")
    } else {
        println("$label ignored")
    }
}

fun main() = runBlocking<Unit> {
    println("beyond an Int: ${System.currentTimeMillis() > Int.MAX_VALUE}")
    tap("first")
    delay(50)
    tap("second")
    delay(700)
    tap("third")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "beyond an Int: true"
// stdout: "first accepted"
// stdout: "second ignored"
// stdout: "third accepted"
// exit: 0

// A sequence builder is lazy and restarts for each use, and yield inside it lets no coroutine run.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch { println("neighbour") }
    val steps = sequence {
        println("begin")
        yield(1)
        yieldAll(listOf(2, 3))
        println("tail")
        yieldAll(generateSequence(10) { it * 2 })
    }
    println(steps.take(3).toList())
    for (step in steps.filter { it % 2 == 0 }.take(3)) {
        println("step $step")
        delay(10)
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "begin"
// stdout: "[1, 2, 3]"
// stdout: "begin"
// stdout: "step 2"
// stdout: "neighbour"
// stdout: "tail"
// stdout: "step 10"
// stdout: "step 20"
// exit: 0

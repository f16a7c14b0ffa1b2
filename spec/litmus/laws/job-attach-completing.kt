// JOB-4: a Completing parent still takes new children and waits for them.
package laws.job_attach_completing

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = Job()
    launch(parent) {
        delay(100)
        println("first child ends")
    }
    println("complete ${parent.complete()}")
    launch(parent) {
        delay(300)
        println("late child ends")
    }
    parent.join()
    println("parent done, cancelled ${parent.isCancelled}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "complete true"
// stdout: "first child ends"
// stdout: "late child ends"
// stdout: "parent done, cancelled false"
// exit: 0

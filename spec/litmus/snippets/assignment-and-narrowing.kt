// A captured variable takes a block's value, a context narrows to its job, and errors leave stdout alone.
import kotlinx.coroutines.*

fun main() = runBlocking {
    var total = 1
    launch { total = run { val step = 2; val twice = step * 2; total + twice } }.join()
    System.err.println("not on stdout")
    println(total)
    println((Job() + CoroutineName("a")).minusKey(CoroutineName) is CompletableJob)
    val parent = Job()
    repeat(2) { Job(parent) }
    parent.children.forEach { println(it.isActive) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "5"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// exit: 0

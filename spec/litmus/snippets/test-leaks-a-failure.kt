// An assertion that fails in a child fails the whole test, and one in a detached scope does not.
import kotlinx.coroutines.*
import kotlin.test.*

fun main() = runBlocking<Unit> {
    CoroutineScope(Dispatchers.Unconfined).launch { assertEquals(1, 2, "detached") }
    println("still green")
    launch { assertTrue(coroutineContext[Job.Key]!!.isCompleted, "child") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "still green"
// uncaught: "java.lang.AssertionError: detached. Expected <1>, actual <2>."
// uncaught: "java.lang.AssertionError: child"
// exit: 1

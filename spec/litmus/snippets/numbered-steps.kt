// A test in the style that numbers its expected steps.
import kotlinx.coroutines.*

private var step = 0

private fun expect(index: Int) {
    check(++step == index) { "Expecting step $index but it is actually $step" }
    println("step $index")
}

private fun expectUnreached(): Nothing = error("Should not be reached")

private fun runCase(expected: ((Throwable) -> Boolean)? = null, block: suspend CoroutineScope.() -> Unit) {
    try {
        runBlocking(block = block)
    } catch (e: Throwable) {
        if (expected == null || !expected(e)) throw e
    }
}

class TestException(message: String? = null) : Throwable(message)

fun main() {
    runCase(expected = { it is TestException }) {
        expect(1)
        val job = launch(start = CoroutineStart.UNDISPATCHED) {
            expect(2)
            try { yield() } finally { expect(4) }
            expectUnreached()
        }
        expect(3)
        job.cancelAndJoin()
        throw TestException()
    }
    runCase { expect(6) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "step 1"
// stdout: "step 2"
// stdout: "step 3"
// stdout: "step 4"
// uncaught: "java.lang.IllegalStateException: Expecting step 6 but it is actually 5"
// exit: 1

// What kotlin.test says when an assertion fails.
import kotlinx.coroutines.*
import java.io.IOException
import kotlin.test.*

inline fun show(block: () -> Unit) = println(runCatching(block).exceptionOrNull())

fun main() = runBlocking {
    val size: Long = 3
    show { assertEquals(3, size) }
    show { assertEquals(listOf(1), listOf(2)) }
    show { assertEquals("a", "b", "names differ") }
    show { assertNotEquals(1, 1) }
    show { assertTrue(false) }
    show { assertTrue("flag") { size < 0 } }
    show { assertFalse(isActive) }
    show { assertNull(size) }
    show { assertNotNull(coroutineContext[CoroutineName], "name") }
    show { assertSame(Error("a"), Error("b")) }
    show { fail() }
    show { assertFails { yield() } }
    show { assertFailsWith<IOException> { yield() } }
    show { assertFailsWith<IOException>("io") { error("other") } }
    println(assertFailsWith<TimeoutCancellationException> { withTimeout(100) { awaitCancellation() } }.message)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "null"
// stdout: "java.lang.AssertionError: Expected <[1]>, actual <[2]>."
// stdout: "java.lang.AssertionError: names differ. Expected <a>, actual <b>."
// stdout: "java.lang.AssertionError: Illegal value: <1>."
// stdout: "java.lang.AssertionError: Expected value to be true."
// stdout: "java.lang.AssertionError: flag"
// stdout: "java.lang.AssertionError: Expected value to be false."
// stdout: "java.lang.AssertionError: Expected value to be null, but was: <3>."
// stdout: "java.lang.AssertionError: name. Expected value to be not null."
// stdout: "java.lang.AssertionError: Expected <java.lang.Error: a>, actual <java.lang.Error: b> is not same."
// stdout: "java.lang.AssertionError"
// stdout: "java.lang.AssertionError: Expected an exception to be thrown, but was completed successfully."
// stdout: "java.lang.AssertionError: Expected an exception of class java.io.IOException to be thrown, but was completed successfully."
// stdout: "java.lang.AssertionError: io. Expected an exception of class java.io.IOException to be thrown, but was java.lang.IllegalStateException: other"
// stdout: "Timed out waiting for 100 ms"
// exit: 0

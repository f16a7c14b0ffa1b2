// kotlin.test, with the messages that it gives when no test framework is present.

private fun failure(message: String?, reason: String): Nothing =
    throw AssertionError(if (message == null) reason else "$message. $reason")

fun fail(message: String? = null): Nothing = throw AssertionError(message, null)
fun assertTrue(actual: Boolean, message: String? = null) { if (!actual) fail(message ?: "Expected value to be true.") }
fun assertFalse(actual: Boolean, message: String? = null) { if (actual) fail(message ?: "Expected value to be false.") }
inline fun assertTrue(message: String? = null, block: () -> Boolean): Unit = assertTrue(block(), message)
inline fun assertFalse(message: String? = null, block: () -> Boolean): Unit = assertFalse(block(), message)
fun <T> assertEquals(expected: T, actual: T, message: String? = null) {
    if (actual != expected) failure(message, "Expected <$expected>, actual <$actual>.")
}
fun <T> assertNotEquals(illegal: T, actual: T, message: String? = null) {
    if (actual == illegal) failure(message, "Illegal value: <$actual>.")
}
fun <T> assertSame(expected: T, actual: T, message: String? = null) {
    if (actual !== expected) failure(message, "Expected <$expected>, actual <$actual> is not same.")
}
fun <T> assertNotSame(illegal: T, actual: T, message: String? = null) {
    if (actual === illegal) failure(message, "Expected not same as <$actual>.")
}
fun assertEquals(expected: Double, actual: Double, absoluteTolerance: Double, message: String? = null) {
    if (!(abs(expected - actual) <= absoluteTolerance)) failure(message, "Expected <$expected> with absolute tolerance <$absoluteTolerance>, actual <$actual>.")
}
// For the messages that depend on a collection's class, on reflection or on the test framework.
private fun `failed with no known message`(name: String): Nothing = `Primitive::Refuse`("a failed $name is not supported")
fun <T> assertContentEquals(expected: Iterable<T>?, actual: Iterable<T>?, message: String? = null) {
    if (actual?.toList() != expected?.toList()) `failed with no known message`("assertContentEquals")
}
fun <T> assertContains(iterable: Iterable<T>, element: T, message: String? = null) {
    if (element !in iterable) `failed with no known message`("assertContains")
}
fun assertContains(charSequence: String, other: String) { if (other !in charSequence) `failed with no known message`("assertContains") }
inline fun <reified T> assertIs(value: Any?, message: String? = null): T = if (value is T) value else `failed with no known message`("assertIs")
fun assertNull(actual: Any?, message: String? = null) {
    if (actual != null) failure(message, "Expected value to be null, but was: <$actual>.")
}
fun <T> assertNotNull(actual: T?, message: String? = null): T = actual ?: failure(message, "Expected value to be not null.")
inline fun assertFails(block: () -> Unit): Throwable =
    runCatching { block() }.exceptionOrNull() ?: fail("Expected an exception to be thrown, but was completed successfully.")
inline fun <reified T : Throwable> assertFailsWith(message: String? = null, block: () -> Unit): T {
    val thrown = runCatching { block() }.exceptionOrNull()
    if (thrown is T) return thrown
    val name: String? = `Special::NameOfType`<T>()
    if (name == null) `failed with no known message`("assertFailsWith for a local class")
    val expected = "${if (message == null) "" else "$message. "}Expected an exception of class $name to be thrown"
    throw AssertionError(if (thrown == null) "$expected, but was completed successfully." else "$expected, but was $thrown", thrown)
}

// JUnit 4 and 5, if the program imports them or names their class.

private fun describeBoth(expected: Any?, actual: Any?, gap: String): String {
    if ("$expected" == "$actual") `Primitive::Refuse`("a failed JUnit comparison of values with the same text is not supported")
    return "expected:$gap<$expected> but was:$gap<$actual>"
}
external object Assert {
    fun fail(message: String? = null): Unit = throw AssertionError(message, null)
    fun assertTrue(condition: Boolean): Unit = Assert.assertTrue(null, condition)
    fun assertTrue(message: String?, condition: Boolean) { if (!condition) Assert.fail(message) }
    fun assertFalse(condition: Boolean): Unit = Assert.assertTrue(null, !condition)
    fun assertFalse(message: String?, condition: Boolean): Unit = Assert.assertTrue(message, !condition)
    fun assertNull(actual: Any?) { if (actual != null) Assert.fail("expected null, but was:<$actual>") }
    fun assertNotNull(actual: Any?): Unit = Assert.assertTrue(null, actual != null)
    fun <T> assertEquals(expected: T, actual: T): Unit = Assert.assertEquals(null, expected, actual)
    fun <T> assertEquals(message: String?, expected: T, actual: T) {
        if (expected == actual) return
        if (expected is String && actual is String) `Primitive::Refuse`("JUnit 4's ComparisonFailure, of two strings, is not supported")
        Assert.fail((if (message.isNullOrEmpty()) "" else "$message ") + describeBoth(expected, actual, ""))
    }
}
private fun mismatch(message: String?, expected: Any?, actual: Any?) {
    if (expected == actual) return
    throw AssertionFailedError((if (message.isNullOrEmpty()) "" else "$message ==> ") + describeBoth(expected, actual, " "))
}
inline fun <reified T : Throwable> assertThrows(executable: () -> Unit): T {
    val thrown = runCatching { executable() }.exceptionOrNull()
    return if (thrown is T) thrown else `failed with no known message`("assertThrows")
}
external object Assertions {
    fun assertNull(actual: Any?, message: String? = null): Unit = mismatch(message, null, actual)
    fun assertNotNull(actual: Any?, message: String? = null) { if (actual == null) `failed with no known message`("assertNotNull") }
    fun assertTrue(condition: Boolean, message: String? = null): Unit = mismatch(message, true, condition)
    fun assertFalse(condition: Boolean, message: String? = null): Unit = mismatch(message, false, condition)
    fun <T> assertEquals(expected: T, actual: T, message: String? = null): Unit = mismatch(message, expected, actual)
}

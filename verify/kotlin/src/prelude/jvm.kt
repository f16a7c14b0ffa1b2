// The parts of the JVM, and of Android, that programs about coroutines use.

external interface StandardOutput {
    fun print(message: Any?): Unit = `Operation::Print`("$message")
    fun println(message: Any? = ""): Unit = `Operation::Print`("$message\n")
}
external interface StandardError {
    fun print(message: Any?): Unit = `Operation::PrintError`("$message")
    fun println(message: Any? = ""): Unit = `Operation::PrintError`("$message\n")
}
external object System {
    val out: StandardOutput get() = `Primitive::Make(Shape::Opaque)`
    val err: StandardError get() = `Primitive::Make(Shape::Opaque)`
    fun currentTimeMillis(): Long = `Operation::Now`
    fun nanoTime(): Long = System.currentTimeMillis() * 1_000_000
}
external object Thread {
    fun sleep(millis: Long) {
        require(millis >= 0) { "timeout value is negative" }
        `Operation::Sleep`(millis)
    }
}
external object Log {
    fun v(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun d(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun i(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun w(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
    fun e(tag: String?, msg: String?, tr: Throwable? = null): Unit = println(msg)
}

external interface Atomic<T> {
    fun get(): T = `Operation::Read`
    fun set(newValue: T): Unit = `Operation::Write`
    fun getAndSet(newValue: T): T = `Operation::Swap`
}
external interface AtomicValue<T> : Atomic<T> {
    fun compareAndSet(expectedValue: T, newValue: T): Boolean = `Operation::CompareAndSet`
}
external interface AtomicNumber<T> : AtomicValue<T> {
    fun getAndAdd(delta: T): T = `Operation::FetchAdd`
    fun addAndGet(delta: T): T = `Primitive::Add`(getAndAdd(delta), delta)
    fun getAndIncrement(): T = getAndAdd(1)
    fun getAndDecrement(): T = getAndAdd(-1)
    fun incrementAndGet(): T = addAndGet(1)
    fun decrementAndGet(): T = addAndGet(-1)
}
external interface AtomicInteger : AtomicNumber<Int> {
    fun getAndUpdate(function: (Int) -> Int): Int = update(function).first
    fun updateAndGet(function: (Int) -> Int): Int = update(function).second
    fun accumulateAndGet(x: Int, function: (Int, Int) -> Int): Int = updateAndGet { function(it, x) }
}
external interface AtomicLong : AtomicNumber<Long> {
    fun getAndUpdate(function: (Long) -> Long): Long = update(function).first
    fun updateAndGet(function: (Long) -> Long): Long = update(function).second
    fun accumulateAndGet(x: Long, function: (Long, Long) -> Long): Long = updateAndGet { function(it, x) }
}
external interface AtomicBoolean : AtomicValue<Boolean>
external interface AtomicReference<T> : Atomic<T> {
    fun compareAndSet(expectedValue: T, newValue: T): Boolean {
        // `===` stops the program if the comparison would need an identity that the value lacks.
        expectedValue === expectedValue
        return `Operation::CompareAndSet`(this, expectedValue, newValue)
    }
    fun getAndUpdate(function: (T) -> T): T = update { it === it; function(it) }.first
    fun updateAndGet(function: (T) -> T): T = update { it === it; function(it) }.second
}
// Gives the old value and the new one.
private fun <T> Atomic<T>.update(function: (T) -> T): Pair<T, T> {
    while (true) {
        val old = get()
        val new = function(old)
        if (`Operation::CompareAndSet`(this, old, new)) return old to new
    }
}
fun AtomicInteger(initialValue: Int = 0): AtomicInteger = `Operation::NewCell`
fun AtomicLong(initialValue: Long = 0): AtomicLong = `Operation::NewCell`
fun AtomicBoolean(initialValue: Boolean = false): AtomicBoolean = `Operation::NewCell`
fun <T> AtomicReference(): AtomicReference<T> = `Operation::NewCell`(null)
fun <T> AtomicReference(initialValue: T): AtomicReference<T> = `Operation::NewCell`

fun interface Runnable {
    fun run()
}
interface AutoCloseable {
    fun close()
}
fun AutoCloseable(closeAction: () -> Unit): AutoCloseable = Closeable(closeAction)
fun interface Closeable : AutoCloseable {
    override fun close()
}
inline fun <T : AutoCloseable?, R> T.use(block: (T) -> R): R {
    var failure: Throwable? = null
    try {
        return block(this)
    } catch (e: Throwable) {
        failure = e
        throw e
    } finally {
        `close after`(this, failure)
    }
}
private fun `close after`(resource: AutoCloseable?, failure: Throwable?) {
    if (failure == null) resource?.close() else try { resource?.close() } catch (e: Throwable) { failure.addSuppressed(e) }
}

external object Collections {
    // Each call on any list here is one atomic step.
    fun <T> synchronizedList(list: MutableList<T>): MutableList<T> = list
}

data class UUID internal constructor(private val text: String) {
    override fun toString(): String = text
    override fun hashCode(): Int = `Primitive::Hash`(this)
    override fun `key hash`(): Int = text.hashCode()
    companion object {
        fun randomUUID(): UUID {
            fun digits(count: Int) = "%0${count}x".format(Random.nextLong(1L shl 4 * count))
            return UUID("${digits(8)}-${digits(4)}-4${digits(3)}-${"89ab"[Random.nextInt(4)]}${digits(3)}-${digits(12)}")
        }
    }
}

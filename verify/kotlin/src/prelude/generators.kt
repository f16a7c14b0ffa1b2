// `sequence { }` and `iterator { }`. The block is a nested body of the code that asks for an element.

sealed interface SequenceScope<in T> {
    suspend fun yield(value: T)
    suspend fun yieldAll(iterator: Iterator<T>)
    suspend fun yieldAll(elements: Iterable<T>): Unit = yieldAll(elements.iterator())
    suspend fun yieldAll(sequence: Sequence<T>): Unit = yieldAll(sequence.iterator())
}
fun <T> iterator(block: suspend SequenceScope<T>.() -> Unit): Iterator<T> = YieldedElements<T>(block)
fun <T> sequence(block: suspend SequenceScope<T>.() -> Unit): Sequence<T> = Sequence<T> { YieldedElements<T>(block) }

internal class YieldedElements<T>(private val block: suspend SequenceScope<T>.() -> Unit) : SequenceScope<T>, Iterator<T> {
    // What is left of the block. It is null while the block runs, and after it has thrown.
    private var rest: Any? = body()
    // What the block last yielded. The consumer reads it, so what it throws does not reach the block.
    private var batch: Iterator<T>? = null
    private var isReady = false
    private var isDone = false

    private fun body(): suspend (Any?) -> Unit = { block(this) }

    override suspend fun yield(value: T): Unit = yieldAll(listOf<T>(value).iterator())
    override suspend fun yieldAll(iterator: Iterator<T>) {
        if (`Primitive::Owner`() !== this) `Primitive::Refuse`("this needs to be inside its builder")
        if (iterator.hasNext()) `Primitive::SetAside`(iterator)
    }

    override fun hasNext(): Boolean {
        if (isReady || isDone) return isReady
        if (batch?.hasNext() != true) advance()
        isReady = !isDone
        return isReady
    }
    override fun next(): T {
        if (!hasNext()) throw NoSuchElementException()
        isReady = false
        return batch!!.next()
    }

    private fun advance() {
        val code = rest ?: error("Iterator has failed.")
        rest = null
        batch = null
        val stop: Any? = `Primitive::Continue`(code, this)
        isDone = !`is set aside`(stop)
        if (isDone) return
        rest = `Primitive::Part`(stop, 0)
        batch = `Primitive::Part`(stop, 1)
        if (batch == null) `Primitive::Refuse`("a sequence's block can only suspend in `yield` and `yieldAll`")
    }
}
internal fun `is set aside`(stop: Any?): Boolean = `Primitive::Is(Test::Shape(Shape::Opaque))`

// Contexts and their elements. The library's are the evaluator's own values, and a program's are instances.

interface CoroutineContext {
    final fun plus(context: CoroutineContext): CoroutineContext = `Operation::Plus`(`as elements`(), context.`as elements`())
    final fun <E> get(key: Key<E>): E? = `Primitive::Lookup`(`as elements`(), key)
    final fun minusKey(key: Key<*>): CoroutineContext = `Primitive::MinusKey`(`as elements`(), key)
    final fun <R> fold(initial: R, operation: (R, Element) -> R): R {
        val elements: List<Element> = `Primitive::Elements`(`as elements`())
        return elements.fold(initial, operation)
    }
}
@Inexact interface Key<E> {
    final val Key: Key<E> get() = `Special::Identity`
}
interface Element : CoroutineContext {
    val key: Key<*> get() = `Primitive::KeyOf`
}
@Inexact abstract class AbstractCoroutineContextElement(override val key: Key<*>) : Element

// A host knows no class, so an instance goes to it as a context that holds the instance under its key.
internal fun CoroutineContext.`as elements`(): CoroutineContext = if (`Special::IsInstance`(this)) `under its key`(this) else this
@Called private fun `under its key`(context: CoroutineContext): CoroutineContext {
    if (context is UnknownContext) `Primitive::Refuse`("using the context that a dispatcher is given is not supported")
    if (context is CoroutineDispatcher) return context.`as an element`()
    if (context is ContinuationInterceptor) {
        `Primitive::Refuse`("an interceptor that is no dispatcher is supported only as the whole context of `startCoroutine` or `createCoroutine`")
    }
    val key = (context as? Element)?.key
    if (!`Special::IsInstance`(key)) `Primitive::Refuse`("a context of the program's is supported only as an element with a key of the program's")
    return `Primitive::NewOwn`(key, context)
}

val EmptyCoroutineContext: CoroutineContext get() = `Value::from(Context::default())`
suspend val coroutineContext: CoroutineContext get() = `Operation::CurrentContext`
suspend fun currentCoroutineContext(): CoroutineContext = `Operation::CurrentContext`

external interface CoroutineName : Element {
    val name: String get() = `Primitive::NameOf`
}
val CoroutineName: Key<CoroutineName> get() = `Value::Key(Key::Name)`
fun CoroutineName(name: String): CoroutineName = `Primitive::NewName`

external interface CoroutineExceptionHandler : Element
val CoroutineExceptionHandler: Key<CoroutineExceptionHandler> get() = `Value::Key(Key::Handler)`
fun CoroutineExceptionHandler(handler: (CoroutineContext, Throwable) -> Unit): CoroutineExceptionHandler =
    `Primitive::NewHandler`(`Primitive::Identify`(handler, `Operation::NewCell`(null)))

interface ContinuationInterceptor : Element {
    fun <T> interceptContinuation(continuation: Continuation<T>): Continuation<T> =
        `Primitive::Refuse`("calling a dispatcher's `interceptContinuation` is not supported")
    fun releaseInterceptedContinuation(continuation: Continuation<*>) {}
}
val ContinuationInterceptor: Key<ContinuationInterceptor> get() = `Value::Key(Key::Dispatcher)`

abstract class CoroutineDispatcher : ContinuationInterceptor {
    private val identity: Any = `Operation::NewCell`(null)
    final override val key: Key<*> get() = ContinuationInterceptor
    // The body serves the library's dispatchers.
    open inline fun dispatch(context: CoroutineContext, block: Runnable): Unit = `run as a task`(this, block)
    open inline fun isDispatchNeeded(context: CoroutineContext): Boolean =
        if (this == Dispatchers.Main) `Primitive::Refuse`("`isDispatchNeeded` of Main is not supported") else this != Dispatchers.Unconfined
    inline fun limitedParallelism(parallelism: Int): CoroutineDispatcher =
        if (`Special::IsInstance`(this)) `Primitive::Refuse`("`limitedParallelism` on the program's own dispatcher is not supported")
        else `Operation::LimitedParallelism`(this, parallelism)

    internal fun `as an element`(): CoroutineContext {
        val give: (Int) -> Unit = { task ->
            val context = UnknownContext()
            `stop if it throws`("a dispatcher") {
                if (!isDispatchNeeded(context)) `Primitive::Refuse`("an `isDispatchNeeded` that gives false is not supported")
                dispatch(context, DispatchedTurn(task))
            }
        }
        return `Primitive::NewOwn`(key, this, identity, give)
    }
}
// What a dispatcher gets for a task's context, which the runtime does not show. It can only be passed on.
internal class UnknownContext : CoroutineContext {
    override fun equals(other: Any?): Boolean = `as elements`() == other
}
internal class DispatchedTurn(private val task: Int) : Runnable {
    private val hasRun = AtomicBoolean()
    override fun run() {
        if (hasRun.getAndSet(true)) `Primitive::Refuse`("running a coroutine's task twice is not supported")
        `Operation::RunTask`(task)
    }
}
private fun `run as a task`(dispatcher: CoroutineDispatcher, block: Runnable) {
    if (`Special::IsInstance`(dispatcher) || dispatcher == Dispatchers.Unconfined) `Primitive::Refuse`("`dispatch` of this dispatcher is not supported")
    `start bare`(dispatcher, CoroutineStart.ATOMIC) { `stop if it throws`("a dispatched task") { block.run() } }
}
internal inline fun `stop if it throws`(what: String, code: () -> Unit) {
    try { code() } catch (e: Throwable) { `Primitive::Refuse`("an exception that comes out of $what is not supported") }
}
val CoroutineDispatcher: Key<CoroutineDispatcher> get() = `Value::Key(Key::DispatcherClass)`
external object Dispatchers {
    val Default: CoroutineDispatcher get() = `Value::from(Element::Dispatcher(Dispatcher::Default))`
    val IO: CoroutineDispatcher get() = `Value::from(Element::Dispatcher(Dispatcher::Io))`
    val Main: CoroutineDispatcher get() = `Value::from(Element::Dispatcher(Dispatcher::Main))`
    val Unconfined: CoroutineDispatcher get() = `Value::from(Element::Dispatcher(Dispatcher::Unconfined))`
}

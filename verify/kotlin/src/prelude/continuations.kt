// Continuations. This file keeps their results and handlers, and a host only the latch at which a coroutine waits.

@Inexact interface Continuation<in T> {
    val context: CoroutineContext
    fun resumeWith(result: Result<T>)
}
fun <T> Continuation<T>.resume(value: T): Unit = resumeWith(Result.success<T>(value))
fun <T> Continuation<T>.resumeWithException(exception: Throwable): Unit = resumeWith(Result.failure<T>(exception))
internal class LambdaContinuation<T>(override val context: CoroutineContext, private val action: (Result<T>) -> Unit) : Continuation<T> {
    override fun resumeWith(result: Result<T>): Unit = action(result)
}
fun <T> Continuation(context: CoroutineContext, resumeWith: (Result<T>) -> Unit): Continuation<T> = LambdaContinuation<T>(context, resumeWith)

// One suspension of a coroutine, which ends once.
internal interface Suspension {
    val context: CoroutineContext
    fun end(result: Result<Any?>)
    // Throws only a cancellation that takes the place of the result.
    suspend fun await(isPrompt: Boolean): Result<Any?>
}
internal class LatchSuspension(override val context: CoroutineContext) : Suspension {
    private val latch: Any = `Operation::NewLatch`()
    private val outcome: Any = `Operation::NewCell`(null)
    override fun end(result: Result<Any?>) {
        `Operation::Write`(outcome, result)
        `Operation::OpenLatch`(latch)
    }
    override suspend fun await(isPrompt: Boolean): Result<Any?> {
        if (isPrompt) `Operation::AwaitLatch(true)`(latch) else `Operation::AwaitLatch(false)`(latch)
        return `Operation::Read`(outcome)
    }
}
private suspend fun `new suspension`(): Suspension {
    val owner: Any? = `Primitive::Owner`()
    return if (owner is BareCoroutine) owner.suspension(`Primitive::CallDepth`()) else LatchSuspension(currentCoroutineContext())
}

internal class SingleUse<T>(override val context: CoroutineContext, private val action: (Result<T>) -> Unit) : Continuation<T> {
    private val isUsed = AtomicBoolean()
    override fun resumeWith(result: Result<T>) {
        check(!isUsed.getAndSet(true)) { "Already resumed" }
        action(result)
    }
}
suspend fun <T> suspendCoroutine(block: (Continuation<T>) -> Unit): T {
    val suspension = `new suspension`()
    block(SingleUse<T>(suspension.context) { suspension.end(it) })
    return suspension.await(false).getOrThrow()
}

// Cancellable continuations

@Inexact sealed interface CancellableContinuation<in T> : Continuation<T> {
    val isActive: Boolean
    val isCompleted: Boolean
    val isCancelled: Boolean
    fun cancel(cause: Throwable? = null): Boolean
    fun invokeOnCancellation(handler: (Throwable?) -> Unit)
    fun resume(value: T, onCancellation: ((Throwable, T, CoroutineContext) -> Unit)?)
    fun resume(value: T, onCancellation: (Throwable) -> Unit): Unit = resumeReleasing(value, onCancellation)
    internal fun resumeReleasing(value: T, release: (Throwable) -> Unit)
}
suspend fun <T> suspendCancellableCoroutine(block: (CancellableContinuation<T>) -> Unit): T {
    val continuation = CancellableSuspension<T>(`new suspension`())
    continuation.watchJob()
    block(continuation)
    return continuation.await()
}

// All that has happened to a cancellable continuation. It is replaced as a whole, in one step.
internal data class ContinuationState(
    val result: Result<Any?>? = null,
    val isResumed: Boolean = false,
    val handler: ((Throwable?) -> Unit)? = null,
    val release: ((Throwable) -> Unit)? = null,
    // Whether a cancel came before any resume.
    val isCancelled: Boolean = false,
    // The cancellation that the waiter throws, whether it came first or took the place of a value.
    val cause: Throwable? = null,
)

internal class CancellableSuspension<T>(private val suspension: Suspension) : CancellableContinuation<T> {
    private val state = AtomicReference<ContinuationState>(ContinuationState())
    private var listener: DisposableHandle? = null
    override val context: CoroutineContext get() = suspension.context
    override val isActive: Boolean get() = state.get().result == null
    override val isCompleted: Boolean get() = !isActive
    override val isCancelled: Boolean get() = state.get().isCancelled

    // Gives the state that was replaced.
    private fun change(next: (ContinuationState) -> ContinuationState): ContinuationState {
        while (true) {
            val before = state.get()
            if (state.compareAndSet(before, next(before))) return before
        }
    }

    fun watchJob() {
        if (suspension is NestedSuspension) return
        val job = context[Job] ?: return
        if (job == NonCancellable) return
        val onCancelling: (Throwable?) -> Unit = { cancel(runCatching { job.ensureActive() }.exceptionOrNull()) }
        listener = `Operation::OnCancelling`(job, onCancelling)
    }

    private fun end(result: Result<Any?>) {
        listener?.dispose()
        suspension.end(result)
    }

    override fun cancel(cause: Throwable?): Boolean {
        val thrown = cause ?: CancellationException("Continuation" + `text of objects`())
        val result = Result.failure<Any?>(thrown)
        val before = change { if (it.result == null) it.copy(result = result, isCancelled = true, cause = thrown) else it }
        if (before.result != null) return false
        call("invokeOnCancellation") { before.handler?.invoke(cause) }
        end(result)
        return true
    }

    override fun resumeWith(result: Result<T>): Unit = complete(result, null)
    override fun resumeReleasing(value: T, release: (Throwable) -> Unit): Unit = complete(Result.success<Any?>(value), release)
    override fun resume(value: T, onCancellation: ((Throwable, T, CoroutineContext) -> Unit)?): Unit =
        resumeReleasing(value) { cause -> onCancellation?.invoke(cause, value, context) }

    private fun complete(result: Result<Any?>, release: ((Throwable) -> Unit)?) {
        val before = change {
            // An exception is never taken back, so it drops the handler and leaves room for another.
            val handler = if (result.isSuccess) it.handler else null
            if (it.result == null) ContinuationState(result, true, handler, release) else it.copy(isResumed = true)
        }
        check(!before.isResumed) { "Already resumed, but proposed with update " + result.fold({ "$it" }, { "CompletedExceptionally[$it]" }) }
        if (before.isCancelled) call("resume onCancellation") { release?.invoke(before.cause!!) } else end(result)
    }

    override fun invokeOnCancellation(handler: (Throwable?) -> Unit) {
        // Once a value has been taken back, handlers are called without being kept.
        val before = change { if (it.handler == null && (it.cause == null || it.isCancelled)) it.copy(handler = handler) else it }
        check(before.handler == null) { "It's prohibited to register multiple handlers, tried to register" + `text of objects`() }
        if (before.cause != null) call("invokeOnCancellation") { handler(before.cause) }
    }

    suspend fun await(): T {
        val result = try { suspension.await(true) } catch (e: CancellationException) { takeBack(e) }
        return result.getOrThrow()
    }

    // The job was cancelled while the result was on its way. That replaces a value, and no exception.
    private fun takeBack(cancellation: Throwable): Result<Any?> {
        val result = state.get().result!!
        if (result.isFailure) return result
        val before = change { it.copy(cause = cancellation) }
        call("invokeOnCancellation") { before.handler?.invoke(cancellation) }
        call("resume onCancellation") { before.release?.invoke(cancellation) }
        return Result.failure<Any?>(cancellation)
    }

    private fun call(kind: String, handler: () -> Unit) {
        val thrown = kotlin.runCatching { handler() }.exceptionOrNull() ?: return
        val parts = `exception parts`("Exception in $kind handler for" + `text of objects`(), thrown)
        `report in`(context, `Operation::NewException(Class::COMPLETION_HANDLER)`(parts))
    }
}
private fun `text of objects`(): String = `Value::text(&wording::objects())`()

// Reports an exception as a coroutine with this context would report its failure.
internal fun `report in`(context: CoroutineContext, exception: Throwable) {
    val own = context[CoroutineExceptionHandler]
    val handler = CoroutineExceptionHandler { _, _ ->
        val handle: (CoroutineContext, Throwable) -> Unit = if (own == null) throw exception else `Primitive::HandlerOf`(own)
        handle(context, exception)
    }
    GlobalScope.launch(handler, CoroutineStart.UNDISPATCHED) { throw exception }
}

// Coroutines with no job

fun <T> (suspend () -> T).createCoroutine(completion: Continuation<T>): Continuation<Unit> = BareCoroutine(this, completion).create()
fun <R, T> (suspend R.() -> T).createCoroutine(receiver: R, completion: Continuation<T>): Continuation<Unit> {
    val block = this
    return BareCoroutine({ block(receiver) }, completion, 2).create()
}
fun <T> (suspend () -> T).startCoroutine(completion: Continuation<T>): Unit = BareCoroutine(this, completion).create().resume(Unit)
fun <R, T> (suspend R.() -> T).startCoroutine(receiver: R, completion: Continuation<T>): Unit = createCoroutine<R, T>(receiver, completion).resume(Unit)

internal fun `start bare`(context: CoroutineContext, start: CoroutineStart, body: suspend () -> Unit) {
    `Operation::Launch(Builder::Bare)`(GlobalScope, context.`as elements`(), start, body)
}

// With no dispatcher it is a nested body of whoever resumes it, until it needs the host to suspend it.
// `blockDepth` is how many calls are open when the program's block runs.
internal class BareCoroutine(
    private val block: suspend () -> Any?,
    private val completion: Continuation<Any?>,
    private val blockDepth: Int = 1,
) : Continuation<Any?> {
    override val context: CoroutineContext = completion.context
    private val interceptor: ContinuationInterceptor? = if (context is CoroutineDispatcher) null else context as? ContinuationInterceptor
    private val rest = AtomicReference<Any?>(body())
    var input: Result<Any?> = Result.success<Any?>(Unit)
    var intercepted: Continuation<Any?> = this

    private fun body(): suspend (Any?) -> Any? = { kotlin.runCatching { input.getOrThrow(); block() } }

    fun create(): Continuation<Unit> {
        if (interceptor != null && interceptor.key != ContinuationInterceptor) `Primitive::Refuse`("an interceptor under another key is not supported")
        if (interceptor != null) intercepted = interceptor.interceptContinuation<Any?>(this)
        else if (context[Job] != null) `Primitive::Refuse`("a Job in the context of `startCoroutine` or `createCoroutine` is not supported")
        return SingleUse<Unit>(context) { intercepted.resumeWith(it) }
    }

    fun suspension(callDepth: Int): Suspension {
        // Kotlin intercepts each frame, and which calls have one is up to its compiler.
        if (interceptor != null && callDepth != blockDepth) `refuse under an interceptor`()
        return NestedSuspension(this)
    }
    private fun `refuse under an interceptor`() {
        `Primitive::Refuse`("under an interceptor that is no dispatcher, only a `suspendCoroutine` in the coroutine's own block is supported")
    }

    override fun resumeWith(result: Result<Any?>) {
        var code: Any = rest.getAndSet(null) ?: `Primitive::Refuse`("resuming a coroutine that is not suspended is not supported")
        input = result
        if (interceptor == null && context[ContinuationInterceptor] != null) return moveToHost(code, CoroutineStart.ATOMIC)
        while (true) {
            val stop: Any? = `Primitive::Continue`(code, this)
            if (!`is set aside`(stop)) return finish(stop)
            code = `Primitive::Part`(stop, 0)
            val suspension: NestedSuspension? = `Primitive::Part`(stop, 1)
            if (suspension == null) return moveToHost(code, CoroutineStart.UNDISPATCHED)
            rest.set(code)
            input = suspension.earlyResult() ?: return
            rest.set(null)
        }
    }

    private fun moveToHost(code: Any, start: CoroutineStart) {
        if (interceptor != null) `refuse under an interceptor`()
        `start bare`(context, start) {
            val result: Any? = `Primitive::Continue`(code, null)
            `stop if it throws`("the completion of a coroutine that has used a dispatcher or the library") { finish(result) }
        }
    }

    private fun finish(result: Any?) {
        if (intercepted !== this) interceptor?.releaseInterceptedContinuation(intercepted)
        completion.resumeWith(`Special::Identity`(result))
    }
}

// The waiter and the resumer each leave their mark, and whichever is second has the coroutine go on.
internal class NestedSuspension(private val coroutine: BareCoroutine) : Suspension {
    private val mark = AtomicReference<Result<Any?>?>(null)
    override val context: CoroutineContext get() = coroutine.context
    fun earlyResult(): Result<Any?>? = mark.getAndSet(Result.success<Any?>(Unit))
    override fun end(result: Result<Any?>) {
        if (mark.getAndSet(result) != null) coroutine.intercepted.resumeWith(result)
    }
    override suspend fun await(isPrompt: Boolean): Result<Any?> {
        `Primitive::SetAside`(this)
        return coroutine.input
    }
}

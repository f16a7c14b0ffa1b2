// kotlinx.coroutines.channels. The hosts keep the elements and the waiters, and call the hook.

enum class BufferOverflow { SUSPEND, DROP_OLDEST, DROP_LATEST }

// A host's answer is the index of a clause, one of these states, and an element or a cause.
// They have getters, since every program would define a top-level constant as it starts.
private val DONE: Int get() = 0
private val FAILED: Int get() = 1
private val CLOSED: Int get() = 2
class ChannelResult<T> internal constructor(private val state: Int, private val content: Any?) {
    val isSuccess: Boolean get() = state == DONE
    val isFailure: Boolean get() = state != DONE
    val isClosed: Boolean get() = state == CLOSED
    fun getOrNull(): T? = if (isSuccess) `Special::Identity`(content) else null
    fun exceptionOrNull(): Throwable? = if (isClosed) content as Throwable? else null
    fun getOrThrow(): T {
        if (isSuccess) return `Special::Identity`(content)
        check(isClosed) { "Trying to call 'getOrThrow' on a failed result of a non-closed channel" }
        throw exceptionOrNull() ?: IllegalStateException("Trying to call 'getOrThrow' on a channel closed without a cause")
    }
    override fun equals(other: Any?): Boolean = other is ChannelResult<*> && state == other.state && content == other.content
    override fun hashCode(): Int = `Primitive::Refuse`("the hash of a `ChannelResult` is not supported")
    override fun toString(): String = if (isClosed) "Closed($content)" else if (isSuccess) "Value($content)" else "Value(Failed)"
}
internal fun <T> `result of`(answer: List<Any?>): ChannelResult<T> = ChannelResult<T>(answer[1] as Int, answer[2])
internal fun <T> ChannelResult<T>.`element or throw`(): T =
    if (isSuccess) getOrThrow() else throw exceptionOrNull() ?: ClosedReceiveChannelException("Channel was closed")
inline fun <T> ChannelResult<T>.getOrElse(onFailure: (Throwable?) -> T): T = if (isSuccess) getOrThrow() else onFailure(exceptionOrNull())
inline fun <T> ChannelResult<T>.onSuccess(action: (T) -> Unit): ChannelResult<T> { if (isSuccess) action(getOrThrow()); return this }
inline fun <T> ChannelResult<T>.onFailure(action: (Throwable?) -> Unit): ChannelResult<T> { if (isFailure) action(exceptionOrNull()); return this }
inline fun <T> ChannelResult<T>.onClosed(action: (Throwable?) -> Unit): ChannelResult<T> { if (isClosed) action(exceptionOrNull()); return this }

@Inexact sealed interface SendChannel<in E> {
    internal val outlet: HostChannel<E>
    val isClosedForSend: Boolean get() = `Operation::OnQueue(QueueCall::IsClosedForSend)`(outlet.queue, null)
    suspend fun send(element: E) { `Operation::Send`(outlet.queue, element) }
    fun trySend(element: E): ChannelResult<Unit> = `result of`<Unit>(`Operation::OnQueue(QueueCall::TrySend)`(outlet.queue, element))
    fun close(cause: Throwable? = null): Boolean = outlet.closeWith(cause)
    fun invokeOnClose(handler: (Throwable?) -> Unit): Unit = outlet.onClose(handler)
}
@Inexact sealed interface ReceiveChannel<out E> {
    internal val inlet: HostChannel<E>
    val isClosedForReceive: Boolean get() = `Operation::OnQueue(QueueCall::IsClosedForReceive)`(inlet.queue, null)
    val isEmpty: Boolean get() = `Operation::OnQueue(QueueCall::IsEmpty)`(inlet.queue, null)
    suspend fun receive(): E = `result of`<E>(`Operation::Receive(Throws::WhenClosed)`(inlet.queue)).`element or throw`()
    suspend fun receiveCatching(): ChannelResult<E> = `result of`<E>(`Operation::Receive(Throws::Never)`(inlet.queue))
    fun tryReceive(): ChannelResult<E> = `result of`<E>(`Operation::OnQueue(QueueCall::TryReceive)`(inlet.queue, null))
    operator fun iterator(): ChannelIterator<E> = ChannelIterator<E>(inlet)
    fun cancel(cause: CancellationException? = null): Unit = inlet.cancelWith(cause ?: CancellationException("Channel was cancelled"))
}
@Inexact sealed interface Channel<E> : SendChannel<E>, ReceiveChannel<E> {
    companion object {
        const val UNLIMITED: Int = 2147483647
        const val RENDEZVOUS: Int = 0
        const val CONFLATED: Int = -1
        const val BUFFERED: Int = -2
    }
}

internal class HostChannel<E>(val queue: Any, val hook: ((E) -> Unit)?, val drops: Boolean) : Channel<E> {
    override val outlet: HostChannel<E> get() = this
    override val inlet: HostChannel<E> get() = this
    // Each of the handler and the cause is put here once. Whoever comes second calls the one with the other.
    private val handler = AtomicReference<((Throwable?) -> Unit)?>(null)
    private val arrivals = AtomicInteger()
    private var cause: Throwable? = null
    private fun arrive() { if (arrivals.incrementAndGet() == 2) handler.get()!!(cause) }
    fun onClose(action: (Throwable?) -> Unit) {
        if (handler.getAndSet(action) != null) `Primitive::Refuse`("a second `invokeOnClose` is not supported")
        arrive()
    }
    fun closeWith(reason: Throwable?): Boolean {
        val isFirst: Boolean = `Operation::OnQueue(QueueCall::Close)`(queue, reason)
        if (isFirst) { cause = reason; arrive() }
        return isFirst
    }
    fun cancelWith(reason: CancellationException) {
        val isFirst: Boolean = `Operation::OnQueue(QueueCall::Cancel)`(queue, reason)
        if (isFirst) { cause = reason; arrive() }
    }
}
fun <E> Channel(
    capacity: Int = Channel.RENDEZVOUS,
    onBufferOverflow: BufferOverflow = BufferOverflow.SUSPEND,
    onUndeliveredElement: ((E) -> Unit)? = null,
): Channel<E> {
    val drops = onBufferOverflow != BufferOverflow.SUSPEND
    require(capacity != Channel.CONFLATED || !drops) { "CONFLATED capacity cannot be used with non-default onBufferOverflow" }
    require(capacity >= Channel.BUFFERED || drops) { "Invalid channel capacity: $capacity, should be >=0" }
    if (capacity < Channel.BUFFERED) `Primitive::Refuse`("a negative capacity with a drop policy is not supported")
    val size = if (capacity == Channel.BUFFERED) (if (drops) 1 else 64) else if (capacity == Channel.CONFLATED) 1 else capacity
    val policy = if (capacity == Channel.CONFLATED) BufferOverflow.DROP_OLDEST else onBufferOverflow
    val hook: ((E) -> Unit)? = if (onUndeliveredElement == null) null else { element: E ->
        try { onUndeliveredElement(element) } catch (thrown: Throwable) {
            throw UndeliveredElementException("Exception in undelivered element handler for $element", thrown)
        }
    }
    return HostChannel<E>(`Operation::NewChannel`(size, policy.ordinal, hook), hook, policy != BufferOverflow.SUSPEND)
}

class ChannelIterator<E> internal constructor(private val channel: HostChannel<E>) {
    private var ahead: ChannelResult<E>? = null
    suspend operator fun hasNext(): Boolean {
        if (ahead?.isSuccess == true) return true
        val result = `result of`<E>(`Operation::Receive(Throws::OnlyCause)`(channel.queue))
        ahead = result
        if (result.isClosed) throw result.exceptionOrNull() ?: return false
        return true
    }
    operator fun next(): E {
        val result = checkNotNull(ahead) { "`hasNext()` has not been invoked" }
        ahead = null
        return result.`element or throw`()
    }
}

inline fun <E, R> ReceiveChannel<E>.consume(block: ReceiveChannel<E>.() -> R): R {
    var failure: Throwable? = null
    try { return block(this) } catch (thrown: Throwable) { failure = thrown; throw thrown } finally { cancel(`consumer's cause`(failure)) }
}
internal fun `consumer's cause`(failure: Throwable?): CancellationException? =
    if (failure == null) null else failure as? CancellationException ?: CancellationException("Channel was consumed, consumer had failed", failure)
suspend inline fun <E> ReceiveChannel<E>.consumeEach(action: (E) -> Unit): Unit = consume { for (element in this) action(element) }
suspend fun <E> ReceiveChannel<E>.toList(): List<E> {
    val all = mutableListOf<E>()
    consumeEach { all.add(it) }
    return all.toList()
}

// Producers and actors

@Inexact sealed interface ProducerScope<E> : CoroutineScope, SendChannel<E> {
    val channel: SendChannel<E> get() = outlet
}
internal class ProducerSide<E>(private val scope: CoroutineScope, override val outlet: HostChannel<E>) : ProducerScope<E> {
    override val coroutineContext: CoroutineContext get() = scope.coroutineContext
}
internal class ConsumerSide<E>(private val job: Job, override val inlet: HostChannel<E>) : ReceiveChannel<E> {
    override fun cancel(cause: CancellationException?) {
        if (job.isCancelled) return
        val reason = cause ?: `Operation::DefaultCancellation`(job)
        inlet.cancelWith(reason)
        job.cancel(reason)
    }
}
fun <E> CoroutineScope.produce(
    context: CoroutineContext = EmptyCoroutineContext,
    capacity: Int = Channel.RENDEZVOUS,
    block: suspend ProducerScope<E>.() -> Unit,
): ReceiveChannel<E> {
    val channel = Channel<E>(capacity).inlet
    val whole = coroutineContext + context
    val body: suspend CoroutineScope.() -> Unit = { ProducerSide<E>(this, channel).block() }
    val job: Job = `Operation::Launch(Builder::Produce)`(`for a host`(), context.`as elements`(), CoroutineStart.DEFAULT, body)
    job.invokeOnCompletion { cause -> `close for producer`(channel, cause, whole) }
    return ConsumerSide<E>(job, channel)
}
@Called internal fun <E> `close for producer`(channel: HostChannel<E>, cause: Throwable?, context: CoroutineContext) {
    if (channel.closeWith(cause) || cause == null || cause is CancellationException) return
    val parent = context[Job]
    if (parent == null || !parent.isCancelled) `report in`(context, cause)
    else if (parent is CompletableJob) `Primitive::Refuse`("the failure of a producer whose channel is closed is not supported under a bare `Job`")
}
suspend fun <E> ProducerScope<E>.awaitClose(block: () -> Unit = {}) {
    val closed = CompletableDeferred<Unit>()
    invokeOnClose { closed.complete(Unit) }
    try { closed.join() } finally { block() }
}

@Inexact sealed interface ActorScope<E> : CoroutineScope, ReceiveChannel<E> {
    val channel: Channel<E> get() = inlet
}
internal class ActorSide<E>(private val scope: CoroutineScope, override val inlet: HostChannel<E>) : ActorScope<E> {
    override val coroutineContext: CoroutineContext get() = scope.coroutineContext
}
fun <E> CoroutineScope.actor(
    context: CoroutineContext = EmptyCoroutineContext,
    capacity: Int = Channel.RENDEZVOUS,
    block: suspend ActorScope<E>.() -> Unit,
): SendChannel<E> {
    val channel = Channel<E>(capacity).inlet
    val body: suspend CoroutineScope.() -> Unit = { ActorSide<E>(this, channel).block() }
    val job: Job = `Operation::Launch(Builder::Actor)`(`for a host`(), context.`as elements`(), CoroutineStart.DEFAULT, body)
    val stop: (Throwable?) -> Unit = { cause ->
        channel.cancel(if (cause == null) null else cause as? CancellationException ?: CancellationException("ActorCoroutine was cancelled", cause))
    }
    `Operation::OnCancelling`(job, stop)
    return channel
}

// A tick that is taken late moves the next one to the next multiple of the period.
fun ticker(delayMillis: Long, initialDelayMillis: Long = delayMillis): ReceiveChannel<Unit> {
    if (delayMillis <= 0 || initialDelayMillis < 0) `Primitive::Refuse`("a ticker with no positive period is not supported")
    return GlobalScope.produce<Unit>(Dispatchers.Unconfined) {
        val first = System.currentTimeMillis() + initialDelayMillis
        delay(initialDelayMillis)
        while (true) {
            send(Unit)
            delay(delayMillis - (System.currentTimeMillis() - first) % delayMillis)
        }
    }
}

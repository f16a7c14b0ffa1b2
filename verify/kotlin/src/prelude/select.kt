// kotlinx.coroutines.selects. Each clause is tried as the builder comes to it (SEL-1). If none was ready,
// a host waits for them all.

// `request` is what the host is given: the kind of clause, its target and its element.
internal class Arm<R>(val request: List<Any?>, val attempt: () -> ChannelResult<Any?>, val forfeit: (CoroutineContext) -> Unit, val block: suspend (ChannelResult<Any?>) -> R)

private val `same object`: String get() = `Value::text(&wording::same_object())`

class SelectBuilder<R> internal constructor(private val context: CoroutineContext, private val isBiased: Boolean) {
    private val written = mutableListOf<Arm<R>>()
    private val tried = mutableListOf<Arm<R>>()
    private var winner: Arm<R>? = null
    private var result: ChannelResult<Any?>? = null

    private fun add(arm: Arm<R>) { if (isBiased) attempt(arm) else written.add(arm) }
    private fun attempt(arm: Arm<R>) {
        if (winner != null) return
        if (arm.request[0] != 3 && tried.any { it.request[0] != 3 && it.request[1] == arm.request[1] }) {
            throw IllegalStateException(`same object`)
        }
        val made = arm.attempt()
        if (made.isSuccess || made.isClosed) {
            winner = arm
            result = made
            if (made.isClosed) arm.forfeit(context)
        } else tried.add(arm)
    }
    internal suspend fun choose(): R {
        while (written.isNotEmpty() && winner == null) attempt(written.removeAt(if (written.size == 1) 0 else Random.nextInt(written.size)))
        val ready = winner
        if (ready != null) {
            for (loser in tried) loser.forfeit(context)
            return ready.block(result!!)
        }
        if (tried.isEmpty()) awaitCancellation()
        val answer: List<Any?> = `Operation::Select`(tried.map { it.request })
        return tried[answer[0] as Int].block(`result of`<Any?>(answer))
    }

    private fun readyIf(isReady: Boolean): ChannelResult<Any?> = ChannelResult<Any?>(if (isReady) 0 else 1, null)
    private fun <E> receiving(channel: ReceiveChannel<E>, block: suspend (ChannelResult<Any?>) -> R) =
        add(Arm<R>(listOf<Any?>(1, channel.inlet.queue, null), { `Special::Identity`(channel.tryReceive()) }, { }, block))
    private fun joining(job: Job, block: suspend (ChannelResult<Any?>) -> R) =
        add(Arm<R>(listOf<Any?>(2, job, null), { job.start(); readyIf(job.isCompleted) }, { }, block))

    fun <E> SendChannel<E>.onSend(element: E, block: suspend (SendChannel<E>) -> R) {
        val channel = this
        val forfeit: (CoroutineContext) -> Unit = { context ->
            try { if (!channel.outlet.drops) channel.outlet.hook?.invoke(element) } catch (thrown: Throwable) { `report in`(context, thrown) }
        }
        add(Arm<R>(listOf<Any?>(0, channel.outlet.queue, element), { `Special::Identity`(channel.trySend(element)) }, forfeit) { it.getOrThrow(); block(channel) })
    }
    fun <E> ReceiveChannel<E>.onReceive(block: suspend (E) -> R): Unit = receiving(this) { block(`Special::Identity`(it.`element or throw`())) }
    fun <E> ReceiveChannel<E>.onReceiveCatching(block: suspend (ChannelResult<E>) -> R): Unit = receiving(this) { block(`Special::Identity`(it)) }
    fun Job.onJoin(block: suspend () -> R): Unit = joining(this) { block() }
    fun <T> Deferred<T>.onAwait(block: suspend (T) -> R) {
        val deferred = this
        joining(deferred) { block(deferred.getCompleted()) }
    }
    fun onTimeout(timeMillis: Long, block: suspend () -> R): Unit =
        add(Arm<R>(listOf<Any?>(3, timeMillis, null), { readyIf(timeMillis <= 0) }, { }) { block() })
    fun onTimeout(timeout: Duration, block: suspend () -> R): Unit = onTimeout(timeout.inWholeMilliseconds, block)
}

suspend inline fun <R> select(builder: SelectBuilder<R>.() -> Unit): R {
    val clauses = SelectBuilder<R>(currentCoroutineContext(), true)
    builder(clauses)
    return clauses.choose()
}
suspend inline fun <R> selectUnbiased(builder: SelectBuilder<R>.() -> Unit): R {
    val clauses = SelectBuilder<R>(currentCoroutineContext(), false)
    builder(clauses)
    return clauses.choose()
}
suspend inline fun whileSelect(builder: SelectBuilder<Boolean>.() -> Unit) {
    while (select<Boolean> { builder(this) }) { }
}

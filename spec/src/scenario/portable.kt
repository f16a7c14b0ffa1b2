// What the portable laws leave open. Tasks run in any order, and each `coin()` falls both ways.

fun coin(): Boolean {
    val race = GlobalScope.launch { }
    val side = race.isCompleted
    while (!race.isCompleted) { }
    return side
}

// DISP-1, DISP-3: any builder or suspending call, and the end of any body, may let others run.
suspend fun pause() = withContext(NonCancellable) { yield() }

suspend fun mayCheck() {
    val job = currentCoroutineContext().job
    if (!job.isActive && coin()) job.ensureActive()
}

// START-1, CAN-7: a body that is cancelled before it begins may run or not.
suspend fun <T> loosely(body: suspend () -> T): T {
    mayCheck()
    try {
        return body()
    } finally {
        pause()
    }
}

// JOB-4: a builder may throw when its child is refused.
fun mayRefuse(scope: CoroutineScope) {
    if (scope.coroutineContext.job.isCompleted && coin()) throw IOException("other")
}

// JOB-6: a handler may run later than in place, and in any order.
fun CoroutineScope.afterCompletion(job: Job, handler: suspend (String) -> Unit): DisposableHandle =
    job.invokeOnCompletion { e ->
        val shown = show(e)
        launch(NonCancellable) { handler(shown) }
    }

// CAN-6: a call that need not wait may check for cancellation or not.
suspend fun Job.joinLoosely() {
    if (isCompleted) mayCheck() else join()
}

suspend fun Job.cancelAndJoinLoosely() {
    cancel()
    pause()
    joinLoosely()
}

suspend fun joinAllLoosely(vararg jobs: Job) {
    mayCheck()
    for (job in jobs) job.joinLoosely()
}

// CAN-12: a caller that is cancelled before the result comes may get its own cancellation.
suspend fun <T> Deferred<T>.awaitLoosely(): T {
    val caller = currentCoroutineContext().job
    var cameInTime = false
    invokeOnCompletion { cameInTime = caller.isActive }
    try {
        return await()
    } finally {
        if (!cameInTime) mayCheck()
    }
}

// CAN-11: of the inputs that have failed already, any may be the one.
suspend fun <T> awaitAllLoosely(vararg inputs: Deferred<T>): List<T> {
    mayCheck()
    for (input in inputs) if (input.isCompleted && input.isCancelled && coin()) input.await()
    return if (inputs.all { it.isCompleted }) inputs.map { it.await() } else inputs.toList().awaitAll()
}

// CAN-8: a cancelled caller may get the value of a NonCancellable block, even if a child of it ends last.
suspend fun <T> shielded(call: suspend () -> T): T = withContext(NonCancellable) { call() }

// EXC-1: of several cancellations, the scope's own timeout may be the one that it ends with.
suspend fun <T> withTimeoutOrNullLoosely(limit: Long, block: suspend CoroutineScope.() -> T): T? {
    val began = System.currentTimeMillis()
    try {
        return withTimeoutOrNull(limit, block)
    } catch (e: CancellationException) {
        if (System.currentTimeMillis() - began >= limit && coin()) return null
        throw e
    }
}

// CAN-2, EXC-1, EXC-2: an exception is the failures that it leads to, or else just a cancellation.
fun reach(e: Throwable?, above: List<Throwable>): List<String> {
    if (e == null || e is CancellationException || above.contains(e)) return listOf()
    val own: List<String> = if (e is IOException) listOf("${e.message}") else listOf()
    return e.suppressed.fold(own + reach(e.cause, above + e)) { all, it -> all + reach(it, above + e) }
}

fun show(e: Throwable?): String {
    if (e == null) return "none"
    if (e is CancellationException) return "cancellation"
    val distinct = reach(e, listOf()).fold(listOf<String>()) { all, it -> if (all.contains(it)) all else all + it }
    return "failures ${distinct.sorted()}"
}

fun summary(e: Throwable): Throwable = if (e is CancellationException) e else IOException(show(e))

fun portably(body: suspend CoroutineScope.() -> Unit) {
    val lastResort = CoroutineExceptionHandler { _, e -> GlobalScope.launch(Dispatchers.Unconfined) { throw summary(e) } }
    try {
        runBlocking(lastResort, body)
    } catch (e: Throwable) {
        throw summary(e)
    }
}

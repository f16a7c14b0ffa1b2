// The part of kotlinx.coroutines that a program can use. Every coroutine rule is the host's:
// a body here only spells one call in terms of others.

interface CoroutineContext {
    fun plus(context: CoroutineContext): CoroutineContext = intrinsic.Plus
    fun <E> get(key: Key<E>): E? = intrinsic.Lookup
    fun minusKey(key: Key<Any>): CoroutineContext = intrinsic.MinusKey
    fun <R> fold(initial: R, operation: (R, CoroutineContext) -> R): R {
        val elements: List<CoroutineContext> = intrinsic.Elements(this)
        return elements.fold(initial, operation)
    }
}
interface Key<E> {
    val Key: Key<E> get() = intrinsic.Itself
}
val EmptyCoroutineContext: CoroutineContext get() = intrinsic.EmptyContext
suspend val coroutineContext: CoroutineContext get() = intrinsic.CurrentContext
suspend fun currentCoroutineContext(): CoroutineContext = intrinsic.CurrentContext

interface CoroutineName : CoroutineContext {
    val name: String get() = intrinsic.NameOf
}
val CoroutineName: Key<CoroutineName> get() = intrinsic.KeyName
fun CoroutineName(name: String): CoroutineName = intrinsic.NewName

interface CoroutineExceptionHandler : CoroutineContext
val CoroutineExceptionHandler: Key<CoroutineExceptionHandler> get() = intrinsic.KeyHandler
fun CoroutineExceptionHandler(handler: (CoroutineContext, Throwable) -> Unit): CoroutineExceptionHandler =
    intrinsic.NewHandler(intrinsic.Identify(handler, intrinsic.NewCell(null)))

interface CoroutineDispatcher : CoroutineContext {
    fun limitedParallelism(parallelism: Int): CoroutineDispatcher = intrinsic.LimitedParallelism
}
val ContinuationInterceptor: Key<CoroutineDispatcher> get() = intrinsic.KeyDispatcher
val CoroutineDispatcher: Key<CoroutineDispatcher> get() = intrinsic.KeyDispatcher
object Dispatchers {
    val Default: CoroutineDispatcher get() = intrinsic.DispatcherDefault
    val IO: CoroutineDispatcher get() = intrinsic.DispatcherIo
    val Main: CoroutineDispatcher get() = intrinsic.DispatcherMain
    val Unconfined: CoroutineDispatcher get() = intrinsic.DispatcherUnconfined
}

// Jobs

interface Job : CoroutineContext {
    val isActive: Boolean get() = intrinsic.IsActive
    val isCompleted: Boolean get() = intrinsic.IsCompleted
    val isCancelled: Boolean get() = intrinsic.IsCancelled
    val children: Sequence<Job> get() = intrinsic.MakeOpaque
    fun start(): Boolean = intrinsic.Start
    fun cancel(cause: CancellationException? = null): Unit = intrinsic.Cancel
    suspend fun join(): Unit = intrinsic.Join
    fun invokeOnCompletion(handler: (Throwable?) -> Unit): DisposableHandle = intrinsic.OnCompletion
}
interface DisposableHandle {
    fun dispose(): Unit = intrinsic.Dispose
}
interface CompletableJob : Job {
    fun complete(): Boolean = intrinsic.Complete(this, Unit)
    fun completeExceptionally(exception: Throwable): Boolean = intrinsic.CompleteExceptionally
}
interface Deferred<T> : Job {
    suspend fun await(): T = intrinsic.Await
    fun getCompleted(): T {
        check(isCompleted) { "This job has not completed yet" }
        return intrinsic.Completed(this)
    }
    fun getCompletionExceptionOrNull(): Throwable? {
        check(isCompleted) { "This job has not completed yet" }
        return runCatching { intrinsic.Completed(this) }.exceptionOrNull()
    }
}
interface CompletableDeferred<T> : Deferred<T> {
    fun complete(value: T): Boolean = intrinsic.Complete
    fun completeExceptionally(exception: Throwable): Boolean = intrinsic.CompleteExceptionally
}
val Job: Key<Job> get() = intrinsic.KeyJob
val NonCancellable: Job get() = intrinsic.NonCancellable
fun Job(parent: Job? = null): CompletableJob = intrinsic.NewJob
fun SupervisorJob(parent: Job? = null): CompletableJob = intrinsic.NewSupervisor
fun <T> CompletableDeferred(parent: Job? = null): CompletableDeferred<T> = intrinsic.NewDeferred
fun <T> CompletableDeferred(value: T): CompletableDeferred<T> = CompletableDeferred<T>().also { it.complete(value) }

fun Job.cancel(message: String, cause: Throwable? = null): Unit = cancel(CancellationException(message, cause))
fun Job.cancelChildren(cause: CancellationException? = null): Unit = intrinsic.CancelChildren
fun Job.ensureActive(): Unit = intrinsic.EnsureActive
suspend fun Job.cancelAndJoin() {
    cancel()
    join()
}
suspend fun joinAll(vararg jobs: Job): Unit = intrinsic.JoinAll
suspend fun Collection<Job>.joinAll() {
    if (intrinsic.IsMutable(this)) for (job in this) job.join() else intrinsic.JoinAll(toList())
}
suspend fun <T> awaitAll(vararg deferreds: Deferred<T>): List<T> = intrinsic.AwaitAll
suspend fun <T> Collection<Deferred<T>>.awaitAll(): List<T> = intrinsic.AwaitAll(toList())

// The only sequence is a job's `children`, which is read anew each time that it is used.
interface Sequence<T>
fun <T> Sequence<T>.toList(): List<T> = intrinsic.Children(intrinsic.Part(this, 0))
fun <T> Sequence<T>.count(): Int = toList().size
fun <T> Sequence<T>.any(): Boolean = count() > 0
fun <T> Sequence<T>.none(): Boolean = count() == 0
fun <T> Sequence<T>.firstOrNull(): T? = toList().firstOrNull()
fun <T> Sequence<T>.first(): T = firstOrNull() ?: throw NoSuchElementException("Sequence is empty.")
fun <T> Sequence<T>.contains(element: T): Boolean = toList().contains(element)
// Kotlin follows a linked list, in which a child that has finished keeps its link as it then was.
// So the loop skips a child only if that finished before the one that it has just given.
inline fun Sequence<Job>.`for`(action: (Job) -> Unit) {
    val before = toList()
    val ranks = `ranks in finishing`(before)
    var given = -1
    for (index in 0 until before.size) {
        if (given >= 0 && `rank of`(before[index], ranks[index]) < `rank of`(before[given], ranks[given])) continue
        given = index
        action(before[index])
    }
    val added: Int = intrinsic.Size(intrinsic.Without(toList(), before))
    if (added > 0) intrinsic.Refuse("a loop over `children` while the job gains one is not supported")
}
fun `ranks in finishing`(jobs: List<Job>): List<AtomicInteger> {
    if (jobs.size < 2) return emptyList<AtomicInteger>()
    val finished = AtomicInteger()
    return jobs.map { job ->
        val rank = AtomicInteger(Int.MAX_VALUE - 1)
        job.invokeOnCompletion { rank.set(finished.incrementAndGet()) }
        rank
    }
}
fun `rank of`(job: Job, rank: AtomicInteger): Int = if (job.isCompleted) rank.get() else Int.MAX_VALUE
inline fun Sequence<Job>.forEach(action: (Job) -> Unit) { for (child in this) action(child) }
inline fun Sequence<Job>.count(predicate: (Job) -> Boolean): Int {
    var count = 0
    for (child in this) if (predicate(child)) count++
    return count
}
inline fun Sequence<Job>.any(predicate: (Job) -> Boolean): Boolean {
    for (child in this) if (predicate(child)) return true
    return false
}
inline fun Sequence<Job>.all(predicate: (Job) -> Boolean): Boolean = !any { !predicate(it) }

// Contexts and scopes, standing for their job

val CoroutineContext.job: Job get() = this[Job] ?: error("Current context doesn't contain Job in it: $this")
val CoroutineContext.isActive: Boolean get() = this[Job]?.isActive ?: true
fun CoroutineContext.cancel(cause: CancellationException? = null) { this[Job]?.cancel(cause) }
fun CoroutineContext.cancelChildren(cause: CancellationException? = null) { this[Job]?.cancelChildren(cause) }
fun CoroutineContext.ensureActive() { this[Job]?.ensureActive() }

interface CoroutineScope {
    val coroutineContext: CoroutineContext get() = intrinsic.ContextOf
}
val GlobalScope: CoroutineScope get() = intrinsic.GlobalScope
fun CoroutineScope(context: CoroutineContext): CoroutineScope = intrinsic.NewScope
fun MainScope(): CoroutineScope = CoroutineScope(SupervisorJob() + Dispatchers.Main)
val CoroutineScope.isActive: Boolean get() = coroutineContext.isActive
fun CoroutineScope.ensureActive(): Unit = coroutineContext.ensureActive()
fun CoroutineScope.plus(context: CoroutineContext): CoroutineScope = intrinsic.ToScope(coroutineContext + context)
fun CoroutineScope.cancel(cause: CancellationException? = null) {
    val job = coroutineContext[Job] ?: error("Scope cannot be cancelled because it does not have a job: $this")
    job.cancel(cause)
}
fun CoroutineScope.cancel(message: String, cause: Throwable? = null): Unit = cancel(CancellationException(message, cause))

// Builders

interface CoroutineStart
object CoroutineStart {
    val DEFAULT: CoroutineStart get() = intrinsic.StartDefault
    val LAZY: CoroutineStart get() = intrinsic.StartLazy
    val ATOMIC: CoroutineStart get() = intrinsic.StartAtomic
    val UNDISPATCHED: CoroutineStart get() = intrinsic.StartUndispatched
}
fun CoroutineScope.launch(
    context: CoroutineContext = EmptyCoroutineContext,
    start: CoroutineStart = CoroutineStart.DEFAULT,
    block: suspend CoroutineScope.() -> Unit,
): Job = intrinsic.Launch
fun <T> CoroutineScope.async(
    context: CoroutineContext = EmptyCoroutineContext,
    start: CoroutineStart = CoroutineStart.DEFAULT,
    block: suspend CoroutineScope.() -> T,
): Deferred<T> = intrinsic.Async

suspend fun <R> coroutineScope(block: suspend CoroutineScope.() -> R): R = intrinsic.CoroutineScope
suspend fun <R> supervisorScope(block: suspend CoroutineScope.() -> R): R = intrinsic.SupervisorScope
suspend fun <T> withContext(context: CoroutineContext, block: suspend CoroutineScope.() -> T): T = intrinsic.WithContext
suspend fun <T> withTimeout(timeMillis: Long, block: suspend CoroutineScope.() -> T): T = intrinsic.WithTimeout
suspend fun <T> withTimeout(timeout: Duration, block: suspend CoroutineScope.() -> T): T =
    intrinsic.WithTimeout(timeout.inWholeMilliseconds, block)
suspend fun <T> withTimeoutOrNull(timeMillis: Long, block: suspend CoroutineScope.() -> T): T? = intrinsic.WithTimeoutOrNull
suspend fun <T> withTimeoutOrNull(timeout: Duration, block: suspend CoroutineScope.() -> T): T? =
    intrinsic.WithTimeoutOrNull(timeout.inWholeMilliseconds, block)

suspend fun delay(timeMillis: Long): Unit = intrinsic.Delay
suspend fun delay(duration: Duration): Unit = intrinsic.Delay(duration.inWholeMilliseconds)
suspend fun yield(): Unit = intrinsic.Yield
suspend fun awaitCancellation(): Nothing = intrinsic.AwaitCancellation

// Entries

fun <T> runBlocking(context: CoroutineContext = EmptyCoroutineContext, block: suspend CoroutineScope.() -> T): T = intrinsic.EnterBlocking
fun `suspend main`(block: suspend () -> Unit): Unit = intrinsic.EnterSuspendMain(EmptyCoroutineContext, block)
fun `bare statements`(block: suspend CoroutineScope.() -> Unit): Unit = intrinsic.EnterUntilIdle(EmptyCoroutineContext, block)

interface TestScope : CoroutineScope
interface TestResult
val TestScope.currentTime: Long get() = intrinsic.TestTime()
fun runTest(
    context: CoroutineContext = EmptyCoroutineContext,
    timeout: Duration = 60.seconds,
    testBody: suspend TestScope.() -> Unit,
) {
    val dispatcher = context[ContinuationInterceptor]
    require(dispatcher == null) { "Dispatcher must implement TestDispatcher: $dispatcher" }
    require(context[CoroutineExceptionHandler] == null) {
        "A CoroutineExceptionHandler was passed to TestScope. Please pass it as an argument to a `launch` or `async` block " +
            "on an already-created scope if uncaught exceptions require special treatment."
    }
    if (timeout.inWholeMilliseconds <= 0) intrinsic.Refuse("a test's timeout of zero or less is not supported")
    // What a handler rethrows goes to the last resort, and the host keeps that for the test.
    val handler = CoroutineExceptionHandler { _, exception -> throw exception }
    intrinsic.EnterTest(context + handler, timeout.inWholeMilliseconds, testBody)
}

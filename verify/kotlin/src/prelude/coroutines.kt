// The part of kotlinx.coroutines that a program can use. Every coroutine rule is the host's:
// a body here only spells one call in terms of others.

// Jobs

external interface Job : Element {
    val isActive: Boolean get() = `Operation::Flag(Flag::Active)`
    val isCompleted: Boolean get() = `Operation::Flag(Flag::Completed)`
    val isCancelled: Boolean get() = `Operation::Flag(Flag::Cancelled)`
    val children: Children get() = `Primitive::Make(Shape::Opaque)`
    fun start(): Boolean = `Operation::Start`
    fun cancel(cause: CancellationException? = null): Unit = `Operation::Cancel`
    suspend fun join(): Unit = `Operation::Join`
    fun invokeOnCompletion(handler: (Throwable?) -> Unit): DisposableHandle = `Operation::OnCompletion`
}
external interface DisposableHandle {
    fun dispose(): Unit = `Operation::Dispose`
}
external interface CompletableJob : Job {
    fun complete(): Boolean = `Operation::Complete`(this, Unit)
    fun completeExceptionally(exception: Throwable): Boolean = `Operation::CompleteExceptionally`
}
external interface Deferred<T> : Job {
    suspend fun await(): T = `Operation::Await`
    fun getCompleted(): T {
        check(isCompleted) { "This job has not completed yet" }
        return `Operation::Completed`(this)
    }
    fun getCompletionExceptionOrNull(): Throwable? {
        check(isCompleted) { "This job has not completed yet" }
        return runCatching { `Operation::Completed`(this) }.exceptionOrNull()
    }
}
external interface CompletableDeferred<T> : Deferred<T> {
    fun complete(value: T): Boolean = `Operation::Complete`
    fun completeExceptionally(exception: Throwable): Boolean = `Operation::CompleteExceptionally`
}
val Job: Key<Job> get() = `Value::Key(Key::Job)`
val NonCancellable: Job get() = `Value::from(Element::NonCancellable)`
fun Job(parent: Job? = null): CompletableJob = `Operation::NewJob(NewJob::Job)`
fun SupervisorJob(parent: Job? = null): CompletableJob = `Operation::NewJob(NewJob::Supervisor)`
fun <T> CompletableDeferred(parent: Job? = null): CompletableDeferred<T> = `Operation::NewJob(NewJob::Deferred)`
fun <T> CompletableDeferred(value: T): CompletableDeferred<T> = CompletableDeferred<T>().also { it.complete(value) }

fun Job.cancel(message: String, cause: Throwable? = null): Unit = cancel(CancellationException(message, cause))
fun Job.cancelChildren(cause: CancellationException? = null): Unit = `Operation::CancelChildren`
fun Job.ensureActive(): Unit = `Operation::EnsureActive`
suspend fun Job.cancelAndJoin() {
    cancel()
    join()
}
suspend fun joinAll(vararg jobs: Job): Unit = `Operation::JoinAll`
suspend fun Collection<Job>.joinAll() {
    if (`Primitive::Is(Test::MutableList)`(this) || `Special::IsInstance`(this)) for (job in this) job.join() else `Operation::JoinAll`(toList())
}
suspend fun <T> awaitAll(vararg deferreds: Deferred<T>): List<T> = `Operation::AwaitAll`
suspend fun <T> Collection<Deferred<T>>.awaitAll(): List<T> = `Operation::AwaitAll`(toList())

// A job's `children`, which are read anew each time that they are used.
external interface Children : Sequence<Job>
fun Children.toList(): List<Job> = `Operation::Children`(`Primitive::Part`(this, 0))
fun Children.count(): Int = toList().size
fun Children.any(): Boolean = count() > 0
fun Children.none(): Boolean = count() == 0
fun Children.firstOrNull(): Job? = toList().firstOrNull()
fun Children.first(): Job = firstOrNull() ?: throw NoSuchElementException("Sequence is empty.")
fun Children.contains(element: Job): Boolean = toList().contains(element)
// Kotlin follows a linked list, in which a child that has finished keeps its link as it then was.
// So the loop skips a child only if that finished before the one that it has just given.
private fun skips(jobs: List<Job>, ranks: List<AtomicInteger>, given: Int, index: Int): Boolean =
    given >= 0 && `rank of`(jobs[index], ranks[index]) < `rank of`(jobs[given], ranks[given])
private fun Children.`check none is new`(before: List<Job>) {
    val added: Int = `Primitive::Size`(`Primitive::Without`(toList(), before))
    if (added > 0) `Primitive::Refuse`("a loop over `children` while the job gains one is not supported")
}
// This makes no object, so that a loop that polls the children comes back to the same state.
inline fun Children.`for`(action: (Job) -> Unit) {
    val before = toList()
    val ranks = `ranks in finishing`(before)
    var given = -1
    for (index in 0 until before.size) {
        if (skips(before, ranks, given, index)) continue
        given = index
        action(before[index])
    }
    `check none is new`(before)
}
private fun `iterator of children`(children: Children): Iterator<Job> {
    val before = children.toList()
    val ranks = `ranks in finishing`(before)
    var given = -1
    return LookingAhead<Job> {
        val index = (given + 1 until before.size).firstOrNull { !skips(before, ranks, given, it) }
        if (index == null) children.`check none is new`(before) else given = index
        if (index == null) emptyList<Job>() else listOf(before[index])
    }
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
inline fun Children.forEach(action: (Job) -> Unit) { for (child in this) action(child) }
inline fun Children.count(predicate: (Job) -> Boolean): Int {
    var count = 0
    for (child in this) if (predicate(child)) count++
    return count
}
inline fun Children.any(predicate: (Job) -> Boolean): Boolean {
    for (child in this) if (predicate(child)) return true
    return false
}
inline fun Children.all(predicate: (Job) -> Boolean): Boolean = !any { !predicate(it) }

// Contexts and scopes, standing for their job

val CoroutineContext.job: Job get() = this[Job] ?: error("Current context doesn't contain Job in it: $this")
val CoroutineContext.isActive: Boolean get() = this[Job]?.isActive ?: true
fun CoroutineContext.cancel(cause: CancellationException? = null) { this[Job]?.cancel(cause) }
fun CoroutineContext.cancelChildren(cause: CancellationException? = null) { this[Job]?.cancelChildren(cause) }
fun CoroutineContext.ensureActive() { this[Job]?.ensureActive() }

interface CoroutineScope {
    val coroutineContext: CoroutineContext get() = `Operation::ContextOf`
}
val GlobalScope: CoroutineScope get() = `Value::Scope(Context::default())`
fun CoroutineScope(context: CoroutineContext): CoroutineScope = `Operation::NewScope`(context.`as elements`())
fun MainScope(): CoroutineScope = CoroutineScope(SupervisorJob() + Dispatchers.Main)
val CoroutineScope.isActive: Boolean get() = coroutineContext.isActive
fun CoroutineScope.ensureActive(): Unit = coroutineContext.ensureActive()
fun CoroutineScope.plus(context: CoroutineContext): CoroutineScope = `Primitive::ToScope`((coroutineContext + context).`as elements`())
fun CoroutineScope.cancel(cause: CancellationException? = null) {
    val job = coroutineContext[Job] ?: error("Scope cannot be cancelled because it does not have a job: $this")
    job.cancel(cause)
}
fun CoroutineScope.cancel(message: String, cause: Throwable? = null): Unit = cancel(CancellationException(message, cause))

// Builders

external interface CoroutineStart {
    companion object {
        val DEFAULT: CoroutineStart get() = `Value::Start(Start::Default)`
        val LAZY: CoroutineStart get() = `Value::Start(Start::Lazy)`
        val ATOMIC: CoroutineStart get() = `Value::Start(Start::Atomic)`
        val UNDISPATCHED: CoroutineStart get() = `Value::Start(Start::Undispatched)`
    }
}
// A host knows no class, so an instance of one gives way to a plain scope with its context.
internal fun CoroutineScope.`for a host`(): CoroutineScope = if (`Special::IsInstance`(this)) `Primitive::ToScope`(coroutineContext.`as elements`()) else this
fun CoroutineScope.launch(
    context: CoroutineContext = EmptyCoroutineContext,
    start: CoroutineStart = CoroutineStart.DEFAULT,
    block: suspend CoroutineScope.() -> Unit,
): Job = `Operation::Launch(Builder::Launch)`(`for a host`(), context.`as elements`(), start, block)
fun <T> CoroutineScope.async(
    context: CoroutineContext = EmptyCoroutineContext,
    start: CoroutineStart = CoroutineStart.DEFAULT,
    block: suspend CoroutineScope.() -> T,
): Deferred<T> = `Operation::Launch(Builder::Async)`(`for a host`(), context.`as elements`(), start, block)

suspend fun <R> coroutineScope(block: suspend CoroutineScope.() -> R): R = `Operation::CoroutineScope`
suspend fun <R> supervisorScope(block: suspend CoroutineScope.() -> R): R = `Operation::SupervisorScope`
suspend fun <T> withContext(context: CoroutineContext, block: suspend CoroutineScope.() -> T): T = `Operation::WithContext`(context.`as elements`(), block)
suspend fun <T> withTimeout(timeMillis: Long, block: suspend CoroutineScope.() -> T): T = `Operation::WithTimeout`
suspend fun <T> withTimeout(timeout: Duration, block: suspend CoroutineScope.() -> T): T =
    `Operation::WithTimeout`(timeout.inWholeMilliseconds, block)
suspend fun <T> withTimeoutOrNull(timeMillis: Long, block: suspend CoroutineScope.() -> T): T? = `Operation::WithTimeoutOrNull`
suspend fun <T> withTimeoutOrNull(timeout: Duration, block: suspend CoroutineScope.() -> T): T? =
    `Operation::WithTimeoutOrNull`(timeout.inWholeMilliseconds, block)

suspend fun delay(timeMillis: Long): Unit = `Operation::Delay`
suspend fun delay(duration: Duration): Unit = `Operation::Delay`(duration.inWholeMilliseconds)
suspend fun yield(): Unit = `Operation::Yield`
suspend fun awaitCancellation(): Nothing = `Operation::AwaitCancellation`

// Entries

fun <T> runBlocking(context: CoroutineContext = EmptyCoroutineContext, block: suspend CoroutineScope.() -> T): T =
    `Operation::Enter(Entry::Blocking)`(context.`as elements`(), block)
fun `suspend main`(block: suspend () -> Unit): Unit = `Operation::Enter(Entry::SuspendMain)`(EmptyCoroutineContext, block)
fun `bare statements`(block: suspend CoroutineScope.() -> Unit): Unit = `Operation::Enter(Entry::UntilIdle)`(EmptyCoroutineContext, block)

external interface TestScope : CoroutineScope
external interface TestResult
val TestScope.currentTime: Long get() = `Operation::TestTime`()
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
    if (timeout.inWholeMilliseconds <= 0) `Primitive::Refuse`("a test's timeout of zero or less is not supported")
    // What a handler rethrows goes to the last resort, and the host keeps that for the test.
    val handler = CoroutineExceptionHandler { _, exception -> throw exception }
    `Operation::EnterTest`(context + handler, timeout.inWholeMilliseconds, testBody)
}

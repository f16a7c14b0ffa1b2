// What the Kotlin form of every race begins with.
//
// The spec's clock moves only when nothing else can, so sleeping divides a program into phases. Main
// acts at even milliseconds. Racing threads begin, and paused executors wake, at odd ones.
import kotlinx.coroutines.*

class Named(name: String) : CancellationException(name)
class Panic : Exception()

val sharedFailure = Exception()
var draining = emptyList<CoroutineDispatcher>()

// An executor runs tasks only in a phase in which some thread drains it. Otherwise this task blocks it.
fun pause(executor: CoroutineDispatcher) = GlobalScope.launch(executor) {
    Thread.sleep(1)
    while (executor !in draining) Thread.sleep(2)
}

fun newExecutor() = Dispatchers.Default.limitedParallelism(1).also { pause(it) }

// Runs the threads and the executors at once, until all are idle.
fun race(executors: List<CoroutineDispatcher>, threads: List<() -> Unit>) {
    draining = executors
    for (thread in threads) GlobalScope.launch { Thread.sleep(1); thread() }
    Thread.sleep(2)
    draining = emptyList<CoroutineDispatcher>()
    for (executor in executors) pause(executor)
}

// An executor that a racing thread drains is running already.
fun drain(executor: CoroutineDispatcher) {
    if (draining.isEmpty()) race(listOf(executor), emptyList<() -> Unit>())
}

fun describe(exception: Throwable?): String = when (exception) {
    null -> "completed"
    is Named -> "${exception.message}"
    is Panic -> "panic"
    is CancellationException -> "cancellation"
    else -> "failure"
}

fun ending(job: Job): String {
    var ending = "not final"
    if (job.isCompleted) job.invokeOnCompletion { ending = describe(it) }
    return ending
}

fun deferred(job: Job?) = job as Deferred<String>

fun complete(job: Job?, value: String) =
    if (job is CompletableJob) job.complete() else (job as CompletableDeferred<String>).complete(value)

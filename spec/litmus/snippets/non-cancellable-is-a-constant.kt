// `NonCancellable` has a job's members, and none of them changes it.
import kotlinx.coroutines.*

fun main() = runBlocking {
    val job: Job = NonCancellable
    val child = Job(job)
    job.cancel()
    job.cancelChildren()
    job.ensureActive()
    println("${job.start()} ${job.isActive} ${job.isCancelled} ${job.isCompleted} ${job.children.toList()} ${child.isActive}")
    println("$job ${"$GlobalScope".startsWith("kotlinx.coroutines.GlobalScope")} ${GlobalScope + CoroutineName("a")} ${Dispatchers.Unconfined}")
    println(listOf(CoroutineStart.DEFAULT, CoroutineStart.LAZY, CoroutineStart.ATOMIC, CoroutineStart.UNDISPATCHED))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "false true false false [] true"
// stdout: "NonCancellable true CoroutineScope(coroutineContext=CoroutineName(a)) Dispatchers.Unconfined"
// stdout: "[DEFAULT, LAZY, ATOMIC, UNDISPATCHED]"
// exit: 0

// Labelled loops and returns across inline lambdas.
import kotlinx.coroutines.*

suspend fun firstReady(jobs: List<Deferred<Int>>): Int {
    polling@ while (true) {
        for (job in jobs) {
            if (job.isCancelled) continue
            if (job.isCompleted) break@polling
        }
        delay(200)
        println("poll")
    }
    jobs.forEach {
        if (!it.isCompleted || it.isCancelled) return@forEach
        return it.getCompleted()
    }
    return -1
}

fun main() = runBlocking {
    val jobs = listOf(500L, 100L, 300L).mapIndexed { index, time -> async { delay(time); index } }
    jobs[1].cancel()
    println(firstReady(jobs))
    val (a, _, c) = jobs
    println(awaitAll(a, c) + awaitAll(*listOf(c).toTypedArray()))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "poll"
// stdout: "poll"
// stdout: "2"
// stdout: "[0, 2, 2]"
// exit: 0

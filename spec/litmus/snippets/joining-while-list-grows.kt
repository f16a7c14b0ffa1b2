// Joining a list of jobs that one of them adds to.
import kotlinx.coroutines.*

fun main() = runBlocking {
    val jobs = mutableListOf<Job>()
    jobs += launch {
        delay(100)
        jobs += launch { println("late job") }
    }
    jobs += launch { delay(300) }
    try {
        for (job in jobs) job.join()
    } catch (e: ConcurrentModificationException) {
        println(e)
    }
    jobs.toList().joinAll()
    println(jobs.count { it.isCompleted })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "late job"
// stdout: "java.util.ConcurrentModificationException"
// stdout: "3"
// exit: 0

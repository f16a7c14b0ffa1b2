// A loop over children skips one only if it finished before the child that was last given.
import kotlinx.coroutines.*

suspend fun visit(delays: List<Long>) = coroutineScope {
    val jobs = delays.map { launch { delay(it) } }
    val given = mutableListOf<Int>()
    for (child in coroutineContext.job.children) {
        jobs.forEachIndexed { index, job -> if (job === child) given.add(index) }
        if (given.size == 1) delay(350)
    }
    println(given)
}

fun main() = runBlocking<Unit> {
    visit(listOf(100, 200, 500))
    visit(listOf(200, 100, 500))
    visit(listOf(500, 100, 200))
    visit(listOf(150, 250, 50, 500))
    repeat(3) { launch { } }
    println(coroutineContext.job.children.count { it.join(); true })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[0, 1, 2]"
// stdout: "[0, 2]"
// stdout: "[0]"
// stdout: "[0, 1, 3]"
// stdout: "3"
// exit: 0

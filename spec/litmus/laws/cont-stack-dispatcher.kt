// CONT-5: a hand-made dispatcher that runs its newest task first reverses launches, and must run a cancelled one to end it.
import kotlinx.coroutines.*
import kotlin.coroutines.*

class Pile : CoroutineDispatcher() {
    private val tasks = mutableListOf<Runnable>()
    override fun dispatch(context: CoroutineContext, block: Runnable) { tasks.add(block) }
    fun drain() { while (tasks.isNotEmpty()) tasks.removeAt(tasks.lastIndex).run() }
}

fun main() {
    val pile = Pile()
    val scope = CoroutineScope(pile)
    val jobs = (1..3).map { n -> scope.launch { println("$n begins"); yield(); println("$n ends") } }
    jobs[1].cancel()
    println("completed before: ${jobs.map { it.isCompleted }}")
    pile.drain()
    println("completed after: ${jobs.map { it.isCompleted }}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "completed before: [false, false, false]"
// stdout: "3 begins"
// stdout: "3 ends"
// stdout: "1 begins"
// stdout: "1 ends"
// stdout: "completed after: [true, true, true]"
// exit: 0

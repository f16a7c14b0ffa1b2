// Races Job operations through the public API: under the search, or else on real threads.
@file:OptIn(InternalCoroutinesApi::class, DelicateCoroutinesApi::class, ExperimentalCoroutinesApi::class)

package adapter

import com.google.gson.JsonObject
import java.io.IOException
import java.util.concurrent.ThreadLocalRandom
import java.util.concurrent.atomic.AtomicInteger
import java.util.function.Consumer
import java.util.function.Function
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlinx.coroutines.*

/** How many rounds are set up ahead, so that the same threads can run one after another. */
private const val BATCH = 500

private class Call(json: JsonObject) {
    val action: String = json["do"].asString
    val job = json["job"].asInt
    val kind = json.optional("kind")?.asString
    val parent = json.optional("parent")?.asInt
    val isLazy = json.optional("lazy")?.asBoolean ?: false
    val handler = json.optional("handler")?.asInt
    val cancellation = json.optional("cancellation")?.asInt
    val failure = json.optional("failure")?.asInt
    val body: List<Call> = json.optional("body")?.objects()?.map(::Call) ?: listOf()
}

/** One race. As a function, it plays one round for the search, which says how to run tasks at once. */
class Race(json: JsonObject) : Function<Consumer<List<Runnable>>, Any> {
    private val setup = json["setup"].objects().map(::Call)
    private val threads = json["threads"].asJsonArray.map { it.objects().map(::Call) }
    private val finish = json["finish"].objects().map(::Call)
    private val calls = setup + threads.flatten() + finish

    override fun apply(atOnce: Consumer<List<Runnable>>): Any {
        val round = Round(threads.size, calls)
        val before = round.play(setup)
        val logs = arrayOfNulls<Log>(threads.size)
        atOnce.accept(threads.mapIndexed { index, calls -> Runnable { logs[index] = round.play(calls) } })
        return conclude(round, before, logs.map { checkNotNull(it) { "a thread of the race never ends" } })
    }

    /** How many of the rounds gave each history. */
    fun onRealThreads(count: Int): Map<Any, Int> {
        val counts = LinkedHashMap<Any, Int>()
        for (batch in (0 until count).chunked(BATCH)) {
            val rounds = batch.map { Round(threads.size, calls) }
            val setups = rounds.map { it.play(setup) }
            val racers = threads.map { calls -> Racer(rounds, calls).apply { start() } }
            racers.forEach { it.join() }
            rounds.forEachIndexed { index, round ->
                counts.merge(conclude(round, setups[index], racers.map { it.logs[index] }), 1, Int::plus)
            }
        }
        return counts
    }

    private fun conclude(round: Round, before: Log, logs: List<Log>) = mapOf(
        "setup" to round.describe(before),
        "threads" to logs.map(round::describe),
        "finish" to round.describe(round.play(finish)),
    )
}

private class Racer(val rounds: List<Round>, val calls: List<Call>) : Thread() {
    val logs = ArrayList<Log>()

    override fun run() {
        for (round in rounds) {
            round.lineUp()
            logs.add(round.play(calls))
        }
    }
}

/** Events as they are. Describing them has to wait, or it would hold up the race. */
private typealias Log = ArrayList<Pair<String, Any?>>

private val log = ThreadLocal<Log>()

private fun saw(what: String, value: Any?) {
    log.get().add(what to value)
}

/** Keeps a coroutine's task, so that `end` decides when and how its body ends. */
private class Keeper(val number: Int, val isLazy: Boolean) : CoroutineDispatcher() {
    var task: Runnable? = null
    var failure: Throwable? = null

    override fun dispatch(context: CoroutineContext, block: Runnable) {
        if (isLazy) saw("started", number)
        task = block
    }
}

private class Round(racers: Int, calls: List<Call>) {
    private val absent = AtomicInteger(racers)
    private val jobs = arrayOfNulls<Job>(calls.maxOfOrNull { it.job + 1 } ?: 0)
    private val keepers = arrayOfNulls<Keeper>(jobs.size)
    private val handlers = arrayOfNulls<DisposableHandle>(calls.maxOfOrNull { (it.handler ?: 0) + 1 } ?: 0)
    private val failures = calls.mapNotNull { it.failure }.associateWith { IOException("e$it") }
    private val cancellations = calls.mapNotNull { it.cancellation }.associateWith { CancellationException("e$it") }

    /** Waits for the other racers, and then for a random moment, so that the rounds try many offsets. */
    fun lineUp() {
        val random = ThreadLocalRandom.current()
        val offset = random.nextInt(1 shl random.nextInt(7))
        absent.decrementAndGet()
        var spins = 0
        while (absent.get() > 0) if (++spins < 2000) Thread.onSpinWait() else Thread.yield()
        repeat(offset) { Thread.onSpinWait() }
    }

    fun play(calls: List<Call>): Log = Log(4 * calls.size).also {
        log.set(it)
        calls.forEach(::call)
    }

    private fun call(call: Call) {
        try {
            when (val result = perform(call)) {
                is Boolean -> saw("returned", result)
                is List<*> -> saw(call.action, result)
                else -> saw("done", null)
            }
        } catch (exception: Throwable) {
            saw("threw", exception)
        }
    }

    private fun perform(call: Call): Any? {
        if (call.action == "new") return jobs.set(call.job, make(call))
        val job = jobs[call.job]!!
        val fire: (Throwable?) -> Unit = { cause ->
            saw("fired", mapOf("handler" to call.handler, "exception" to cause))
            call.body.forEach(::call)
        }
        return when (call.action) {
            "start" -> job.start()
            "cancel" -> job.cancel(cancellations[call.cancellation])
            "end" -> end(call, job, failures[call.failure])
            "on_completion" -> handlers.set(call.handler!!, job.invokeOnCompletion(fire))
            "on_cancelling" -> handlers.set(call.handler!!, job.invokeOnCompletion(onCancelling = true, handler = fire))
            "dispose" -> handlers[call.handler!!]!!.dispose()
            "is_active" -> job.isActive
            "is_cancelled" -> job.isCancelled
            "is_completed" -> job.isCompleted
            "children" -> job.children.toList()
            "exceptions" -> buildList {
                if (job.isCompleted) job.invokeOnCompletion { if (it != null) addAll(listOf(it) + it.suppressed) }
            }
            else -> error("unknown call ${call.action}")
        }
    }

    private fun make(call: Call): Job {
        val parent = call.parent?.let { jobs[it]!! }
        if (call.kind != "launch" && call.kind != "async") return newJob(call.kind!!, parent)
        val keeper = Keeper(call.job, call.isLazy).also { keepers[call.job] = it }
        val handler = CoroutineExceptionHandler { _, it -> saw("reported", mapOf("job" to call.job, "exception" to it)) }
        val context = (parent ?: EmptyCoroutineContext) + keeper + handler
        val start = if (call.isLazy) CoroutineStart.LAZY else CoroutineStart.ATOMIC
        val body: suspend CoroutineScope.() -> Unit = { keeper.failure?.let { throw it } }
        return if (call.kind == "async") GlobalScope.async(context, start, body) else GlobalScope.launch(context, start, body)
    }

    private fun end(call: Call, job: Job, failure: Throwable?): Boolean {
        val keeper = keepers[call.job] ?: return complete(job, 0, failure)
        val task = keeper.task ?: return false
        keeper.task = null
        keeper.failure = failure
        task.run()
        return true
    }

    fun describe(events: Log): List<Any?> = events.map { (what, value) -> if (what == "done") what else mapOf(what to plain(value)) }

    private fun plain(value: Any?): Any? = when (value) {
        is Throwable -> describe(value, withSuppressed = false)
        is Job -> jobs.indexOf(value)
        is List<*> -> value.map(::plain)
        is Map<*, *> -> value.mapValues { plain(it.value) }
        else -> value
    }
}

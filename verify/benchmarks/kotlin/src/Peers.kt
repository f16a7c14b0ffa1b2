// The workloads of benches/peers/workload.rs on kotlinx.coroutines. It reads a workload's name on
// each line, and answers `[nanoseconds, result]`, or `null` if it has no such workload.
package peers

import java.util.concurrent.ArrayBlockingQueue
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.CyclicBarrier
import java.util.concurrent.atomic.AtomicLong
import java.util.concurrent.atomic.AtomicLongArray
import kotlin.concurrent.thread
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock

private const val CHILDREN = 100_000
private const val MESSAGES = 160_000

private class Run(val nanos: Long, val result: Long)

/** Each thread counts in the middle of an array of its own, so that checking a result shares nothing. */
private val tallies = CopyOnWriteArrayList<AtomicLongArray>()
private val ownTally = ThreadLocal.withInitial { AtomicLongArray(32).also(tallies::add) }

private fun count() = ownTally.get().let { it.setOpaque(16, it.getPlain(16) + 1) }

private fun counted() = tallies.sumOf { it.get(16) }

private inline fun timed(work: () -> Long): Run {
    val start = System.nanoTime()
    val result = work()
    return Run(System.nanoTime() - start, result)
}

private fun inTask(body: suspend CoroutineScope.() -> Run) = runBlocking(Dispatchers.Default, body)

private fun allOf(tasks: Int, body: suspend CoroutineScope.() -> Unit) = inTask {
    val before = counted()
    timed {
        coroutineScope { repeat(tasks) { launch(block = body) } }
        counted() - before
    }
}

private fun CoroutineScope.skynet(first: Long, size: Long): Deferred<Long> = async {
    if (size == 1L) first else Array(10) { skynet(first + it * (size / 10), size / 10) }.sumOf { it.await() }
}

private fun cancel() = inTask {
    val suspended = counted() + CHILDREN
    val parent = launch {
        repeat(CHILDREN) {
            launch {
                count()
                try { awaitCancellation() } finally { count() }
            }
        }
    }
    while (counted() < suspended) yield()
    timed {
        parent.cancelAndJoin()
        counted() - suspended
    }
}

private fun jobs(threads: Int): Run {
    val parent = Job()
    val completed = AtomicLong()
    var start = 0L
    val ready = CyclicBarrier(threads) { start = System.nanoTime() }
    List(threads) {
        thread {
            ready.await()
            var own = 0L
            repeat(1_000_000 / threads) { if (Job(parent).complete()) own++ }
            completed.addAndGet(own)
        }
    }.forEach(Thread::join)
    val run = Run(System.nanoTime() - start, completed.get())
    check(parent.complete() && parent.isCompleted)
    return run
}

private fun wakeUps(): Run {
    val scope = CoroutineScope(Dispatchers.Default)
    val started = ArrayBlockingQueue<Long>(1)
    val latencies = List(100) {
        Thread.sleep(1)
        val submitted = System.nanoTime()
        scope.launch { started.add(System.nanoTime()) }
        started.take() - submitted
    }.sorted()
    return Run(latencies[50] * 100, latencies.size.toLong())
}

private fun pingPong() = inTask {
    val (served, replied) = List(2) { Channel<Long>(Channel.UNLIMITED) }
    timed {
        launch { for (ball in served) replied.send(ball + 1) }
        var ball = 0L
        repeat(100_000) {
            served.send(ball)
            ball = replied.receive()
        }
        served.close()
        ball
    }
}

private fun locking(isHeldAcrossYield: Boolean) = inTask {
    val mutex = Mutex()
    var total = 0L
    timed {
        List(16) {
            launch { repeat(MESSAGES / 16) { mutex.withLock { if (isHeldAcrossYield) yield(); total++ } } }
        }.joinAll()
        total
    }
}

private fun sending(capacity: Int, senders: Int) = inTask {
    val channel = Channel<Long>(capacity)
    timed {
        repeat(senders) { launch { repeat(MESSAGES / senders) { channel.send(1) } } }
        async {
            var sum = 0L
            repeat(MESSAGES) { sum += channel.receive() }
            sum
        }.await()
    }
}

private inline fun repeated(times: Int, crossinline step: suspend (Long) -> Long) = inTask {
    timed {
        var value = 0L
        repeat(times) { value = step(value) }
        value
    }
}

/** How a request is to end. `value` is what it adds to the run's result. */
private enum class Fate(val value: Long) { ANSWERED(28), CANCELLED(1_000), FAILED(1_000_000) }

private fun fateOf(request: Int) = when (request % 20) {
    0, 10 -> Fate.CANCELLED
    5 -> Fate.FAILED
    else -> Fate.ANSWERED
}

/** It has no stack trace, as the Rust peers' failures have none. */
private class Down : RuntimeException("down", null, true, false)

@Volatile private var computed = 0L

private suspend fun call(fate: Fate, index: Int): Long {
    yield()
    if (fate != Fate.ANSWERED && index == 0) awaitCancellation()
    if (fate == Fate.FAILED && index == 7) throw Down()
    val hash = (0L until 100L).fold(index + computed) { hash, round -> (hash xor round) * 31 }
    if (hash == 0L) computed = 1
    return index.toLong()
}

/** Writes each request's latency to `latencies`, and returns what it has summed. */
private suspend fun client(number: Int, latencies: LongArray) = supervisorScope {
    latencies.indices.sumOf { index ->
        val (fate, sent) = fateOf(number + index) to System.nanoTime()
        val request = async { withTimeout(3_600_000) { List(8) { async { call(fate, it) } }.awaitAll().sum() } }
        if (fate == Fate.CANCELLED) {
            yield()
            request.cancel()
        }
        val value = try {
            request.await()
        } catch (_: CancellationException) {
            Fate.CANCELLED.value
        } catch (_: Down) {
            Fate.FAILED.value
        }
        latencies[index] = System.nanoTime() - sent
        value
    }
}

private fun service(reportsLatency: Boolean) = inTask {
    val latencies = List(64) { LongArray(200) }
    val run = timed { List(64) { async { client(it, latencies[it]) } }.awaitAll().sum() }
    val sorted = latencies.flatMap(LongArray::asList).sorted()
    if (reportsLatency) Run(sorted[sorted.size * 99 / 100] * sorted.size, run.result) else run
}

private fun run(workload: String, workers: Int): Run? = when (workload) {
    "spawn" -> allOf(CHILDREN) { count() }
    "skynet" -> inTask { timed { skynet(0, 100_000).await() } }
    "yield" -> allOf(100) { repeat(10_000) { yield(); count() } }
    "cancel" -> cancel()
    "job" -> jobs(workers)
    "wake" -> wakeUps()
    "ping-pong" -> pingPong()
    "mutex" -> locking(isHeldAcrossYield = false)
    "mutex-held" -> locking(isHeldAcrossYield = true)
    "rendezvous" -> sending(capacity = 0, senders = 1)
    "rendezvous-many" -> sending(capacity = 0, senders = 16)
    "buffered" -> sending(capacity = 64, senders = 1)
    "buffered-many" -> sending(capacity = 64, senders = 16)
    "round-trip" -> repeated(5_000) { withContext(Dispatchers.IO) { it + 1 } }
    "timers" -> repeated(100_000) { withTimeout(3_600_000) { yield(); it + 1 } }
    "service" -> service(reportsLatency = false)
    "service-p99" -> service(reportsLatency = true)
    else -> null
}

fun main(arguments: Array<String>) {
    println("ready")
    for (workload in generateSequence(::readlnOrNull)) {
        println(run(workload, arguments[0].toInt())?.let { "[${it.nanos}, ${it.result}]" })
    }
}

// A virtual clock on top of the real event loop of `runBlocking`.
@file:OptIn(InternalCoroutinesApi::class, ExperimentalCoroutinesApi::class)

package adapter

import java.util.TreeSet
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlinx.coroutines.*
import kotlinx.coroutines.internal.MainDispatcherFactory

/** Thrown out of the event loop when no task is ready and no timer is set. */
class Hung : Throwable(null, null, false, false)

class Clock(private val loop: CoroutineDispatcher) {
    private class Timer(val due: Long, val number: Int, val ring: Runnable)

    private val timers = TreeSet(compareBy<Timer>({ it.due }, { it.number }))
    private var timersSet = 0
    private var now = 0L
    private var queued = 0
    private var isStopped = false

    /** The tasks that are queued still run. Timers and later tasks do not. */
    fun stop() {
        isStopped = true
    }

    fun post(task: Runnable) {
        if (isStopped) return
        queued++
        loop.dispatch(EmptyCoroutineContext) {
            task.run()
            if (--queued == 0 && !isStopped) loop.dispatch(EmptyCoroutineContext) { advanceIfIdle() }
        }
    }

    fun set(millis: Long, ring: Runnable): DisposableHandle {
        val timer = Timer(now + millis, timersSet++, ring)
        timers.add(timer)
        return DisposableHandle { timers.remove(timer) }
    }

    private fun advanceIfIdle() {
        if (queued > 0 || isStopped) return
        now = timers.firstOrNull()?.due ?: throw Hung()
        while (timers.firstOrNull()?.due == now) {
            val timer = timers.pollFirst()!!
            post { if (!isStopped) timer.ring.run() }
        }
    }

    companion object {
        lateinit var current: Clock
    }
}

/** Each of these is a dispatcher of its own to the library, and all feed the current clock's one queue. */
class Virtual : MainCoroutineDispatcher(), Delay {
    override val immediate get() = this

    override fun dispatch(context: CoroutineContext, block: Runnable) = Clock.current.post(block)

    override fun scheduleResumeAfterDelay(timeMillis: Long, continuation: CancellableContinuation<Unit>) {
        val timer = Clock.current.set(timeMillis) { with(continuation) { resumeUndispatched(Unit) } }
        continuation.invokeOnCancellation { timer.dispose() }
    }

    override fun invokeOnTimeout(timeMillis: Long, block: Runnable, context: CoroutineContext) = Clock.current.set(timeMillis, block)
}

/** Stands for Default or IO. A view of a main dispatcher would be that dispatcher itself. */
class Pool(private val inner: Virtual = Virtual()) : CoroutineDispatcher(), Delay by inner {
    override fun dispatch(context: CoroutineContext, block: Runnable) = inner.dispatch(context, block)
}

/** With `kotlinx.coroutines.main.delay`, Main keeps the timers of Unconfined in place of the timer thread. */
class VirtualMainFactory : MainDispatcherFactory {
    override val loadPriority get() = Int.MAX_VALUE

    override fun createDispatcher(allFactories: List<MainDispatcherFactory>) = Virtual()
}

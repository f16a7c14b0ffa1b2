import java.util.concurrent.Executors
import java.util.concurrent.TimeUnit
import kotlin.coroutines.*

private val alarms = Executors.newSingleThreadScheduledExecutor { r ->
    Thread(r, "alarm").also { it.isDaemon = true }
}

suspend fun snooze(ms: Long) = suspendCoroutine<Unit> { cont ->
    alarms.schedule(Runnable { cont.resume(Unit) }, ms, TimeUnit.MILLISECONDS)
}

suspend fun main() {
    println("Dozing off on ${Thread.currentThread().name}")
    snooze(600)
    println("Woke up on ${Thread.currentThread().name}")
}

@file:Suppress("INVISIBLE_REFERENCE")

import java.util.concurrent.Semaphore
import java.util.concurrent.TimeUnit.MINUTES
import kotlinx.coroutines.scheduling.BlockingContext
import kotlinx.coroutines.scheduling.CoroutineScheduler

fun main() {
    val pool = CoroutineScheduler(corePoolSize = 2, maxPoolSize = 64)
    val ran = Semaphore(0)
    pool.dispatch(ran::release, BlockingContext) // as Dispatchers.IO does
    pool.dispatch(ran::release) // as Dispatchers.Default does
    ran.acquire(2)
    pool.dispatch(ran::release)
    println(if (ran.tryAcquire(5, MINUTES)) "the task ran" else "the task has not run: $pool")
}

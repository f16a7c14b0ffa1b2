// kotlinx.coroutines.sync. The hosts keep the permits and the waiters, and this file the checks of owners.

sealed interface Semaphore {
    val availablePermits: Int
    fun tryAcquire(): Boolean
    suspend fun acquire()
    fun release()
}
internal class PermitCount(private val queue: Any, private val limit: Int) : Semaphore {
    override val availablePermits: Int get() = `Operation::OnQueue(QueueCall::Permits)`(queue, null)
    override fun tryAcquire(): Boolean = `Operation::OnQueue(QueueCall::TryAcquire)`(queue, null)
    override suspend fun acquire() { `Operation::Acquire`(queue, null) }
    override fun release() {
        val isReleased: Boolean = `Operation::OnQueue(QueueCall::Release)`(queue, null)
        check(isReleased) { "The number of released permits cannot be greater than $limit" }
    }
}
fun Semaphore(permits: Int, acquiredPermits: Int = 0): Semaphore {
    require(permits > 0) { "Semaphore should have at least 1 permit, but had $permits" }
    require(acquiredPermits in 0..permits) { "The number of acquired permits should be in 0..$permits" }
    return PermitCount(`Operation::NewSemaphore(false)`(permits - acquiredPermits, permits), permits)
}
suspend inline fun <T> Semaphore.withPermit(action: () -> T): T {
    acquire()
    try { return action() } finally { release() }
}

sealed interface Mutex {
    val isLocked: Boolean
    fun tryLock(owner: Any? = null): Boolean
    suspend fun lock(owner: Any? = null)
    fun holdsLock(owner: Any): Boolean
    fun unlock(owner: Any? = null)
}
internal class OwnedPermit(private val queue: Any) : Mutex {
    private fun owners(): List<Any?> = `Operation::OnQueue(QueueCall::Owners)`(queue, null)
    private fun refuseHolder(owner: Any?) {
        if (owner != null) check(!holdsLock(owner)) { "This mutex is already locked by the specified owner: $owner" }
    }
    override val isLocked: Boolean get() {
        val free: Int = `Operation::OnQueue(QueueCall::Permits)`(queue, null)
        return free == 0
    }
    override fun holdsLock(owner: Any): Boolean = owners().any { `is same owner`(it, owner) }
    override fun tryLock(owner: Any?): Boolean {
        val isTaken: Boolean = `Operation::OnQueue(QueueCall::TryAcquire)`(queue, owner)
        if (!isTaken) refuseHolder(owner)
        return isTaken
    }
    override suspend fun lock(owner: Any?) {
        refuseHolder(owner)
        `Operation::Acquire`(queue, owner)
    }
    override fun unlock(owner: Any?) {
        if (owner != null && isLocked) {
            val holder = owners().firstOrNull()
            check(`is same owner`(holder, owner)) { "This mutex is locked by $holder, but $owner is expected" }
        }
        val isReleased: Boolean = `Operation::OnQueue(QueueCall::Release)`(queue, null)
        check(isReleased) { "This mutex is not locked" }
    }
}
// Strings that differ are two objects. Whether equal ones are one is not known here, and `===` says so.
private fun `is same owner`(a: Any?, b: Any): Boolean = (a !is String || a == b) && a === b
fun Mutex(locked: Boolean = false): Mutex = OwnedPermit(`Operation::NewSemaphore(true)`(if (locked) 0 else 1, 1))
suspend inline fun <T> Mutex.withLock(owner: Any? = null, action: () -> T): T {
    lock(owner)
    try { return action() } finally { unlock(owner) }
}

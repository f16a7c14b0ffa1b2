// LOCK-3: a mutex checks its owners, and the next owner holds it as soon as it is handed over.
package laws.lock_owners

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

class Owner(val name: String) { override fun toString() = name }
suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val mutex = Mutex()
    val (a, b) = listOf(Owner("a"), Owner("b"))
    attempt { mutex.unlock() }
    mutex.lock(a)
    attempt { mutex.lock(a) }
    attempt { mutex.tryLock(a) }
    attempt { mutex.tryLock(b) }
    attempt { mutex.unlock(b) }
    val waiter = launch { mutex.lock(b); println("b has it") }
    yield()
    mutex.unlock(a)
    println("a ${mutex.holdsLock(a)}, b ${mutex.holdsLock(b)}")
    waiter.join()
    mutex.unlock()
    println("locked ${mutex.isLocked}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "throws IllegalStateException: This mutex is not locked"
// stdout: "throws IllegalStateException: This mutex is already locked by the specified owner: a"
// stdout: "throws IllegalStateException: This mutex is already locked by the specified owner: a"
// stdout: "gives false"
// stdout: "throws IllegalStateException: This mutex is locked by a, but b is expected"
// stdout: "a false, b true"
// stdout: "b has it"
// stdout: "locked false"
// exit: 0

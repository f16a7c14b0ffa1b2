import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

val mutex = Mutex()

suspend fun audit() = mutex.withLock { println("audited") }

suspend fun save() = mutex.withLock {
    println("saving")
    audit() // waits for the lock we already hold
}

fun main() = runBlocking {
    if (withTimeoutOrNull(1000) { save() } == null) println("Deadlock!")
    println("Still locked? ${mutex.isLocked}")
}

// Failures in several finally blocks end up suppressed.
import kotlinx.coroutines.*
import java.io.IOException

open class StorageException(override val message: String, cause: Throwable? = null) : RuntimeException(cause)
class DiskFull(val free: Long) : StorageException("only $free bytes free")
class Aborted : CancellationException("aborted by user")

fun main() = runBlocking {
    val failure = runCatching {
        coroutineScope {
            for (name in listOf("a", "b")) launch {
                try { awaitCancellation() } finally { throw StorageException("cannot close $name", IOException(name)) }
            }
            launch { try { awaitCancellation() } finally { throw Aborted() } }
            yield()
            throw DiskFull(12)
        }
    }.exceptionOrNull() as StorageException
    println("${failure.message} ${(failure as? DiskFull)?.free} ${failure.cause}")
    failure.suppressed.forEach { println("${it::class.simpleName}: ${it.message} (${it.cause})") }
    println(failure.suppressedExceptions.size)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "only 12 bytes free 12 null"
// stdout: "StorageException: cannot close a (java.io.IOException: a)"
// stdout: "StorageException: cannot close b (java.io.IOException: b)"
// stdout: "2"
// exit: 0

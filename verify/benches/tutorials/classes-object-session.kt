import kotlinx.coroutines.*
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import java.util.UUID

object Session {
    private val mutex = Mutex()
    private var token: String? = null

    suspend fun token(): String = mutex.withLock {
        token ?: signIn().also { token = it }
    }

    private suspend fun signIn(): String {
        println("Signing in")
        delay(400)
        return UUID.randomUUID().toString()
    }
}

fun main() = runBlocking {
    val tokens = List(5) { async { Session.token() } }.awaitAll()
    println("Distinct tokens: ${tokens.distinct().size}")
}

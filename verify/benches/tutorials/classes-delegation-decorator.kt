import kotlinx.coroutines.*

interface Mailer {
    val sender: String
    suspend fun send(to: String): Boolean
}

class LoggingMailer(private val inner: Mailer) : Mailer by inner {
    override suspend fun send(to: String) = inner.send(to).also { println("$sender -> $to: $it") }
}

fun main() = runBlocking {
    val mailer = LoggingMailer(object : Mailer {
        override val sender = "shop"
        override suspend fun send(to: String): Boolean {
            delay(150)
            return to.isNotEmpty()
        }
    })
    listOf("nora", "", "ivan").forEach { launch { mailer.send(it) } }
}

// Each of several requests may fail alone under supervisorScope.
import kotlinx.coroutines.*
import java.io.IOException

class HttpException(val code: Int, message: String = "HTTP $code") : IOException(message)

suspend fun fetch(id: Int): String {
    delay(100L * id)
    return when (id) {
        1, 4 -> "item$id"
        in 2..2 -> throw HttpException(404)
        else -> throw HttpException(503, "try later")
    }
}

fun main() = runBlocking {
    val results = supervisorScope {
        val requests = List(4) { async { fetch(it + 1) } }
        requests.map { runCatching { it.await() } }
    }
    for (result in results) {
        val line = when (val e = result.exceptionOrNull()) {
            null -> result.getOrThrow()
            is HttpException -> "${e.code}: ${e.message}"
            else -> "other"
        }
        println(line)
    }
    println(results.mapNotNull { it.getOrNull() }.joinToString(prefix = "<", postfix = ">", separator = "|"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "item1"
// stdout: "404: HTTP 404"
// stdout: "503: try later"
// stdout: "item4"
// stdout: "<item1|item4>"
// exit: 0

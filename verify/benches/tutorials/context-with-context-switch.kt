import kotlinx.coroutines.*

fun log(message: String) = println("${Thread.currentThread().name}: $message")

fun main() = runBlocking {
    log("show spinner")
    val csv = withContext(Dispatchers.IO) {
        log("reading")
        Thread.sleep(300)
        "8,3,11,5"
    }
    val sorted = withContext(Dispatchers.Default) {
        log("parsing")
        csv.split(",").map(String::toInt).sorted()
    }
    log("display $sorted")
}

import kotlinx.coroutines.*

val t0 = System.currentTimeMillis()
fun stamp(what: String) = println("[+%4d ms] %s".format(System.currentTimeMillis() - t0, what))

fun main() = runBlocking {
    // awaiting straight away makes it sequential again
    val header = async { delay(400); "header" }.await()
    stamp(header)
    val footer = async { delay(400); "footer" }.await()
    stamp(footer)
}

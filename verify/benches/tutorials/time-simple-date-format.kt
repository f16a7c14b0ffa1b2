import kotlinx.coroutines.*
import java.text.SimpleDateFormat
import java.util.*

fun now(): String = SimpleDateFormat("hh:mm:ss", Locale.US).format(Date())

fun main() = runBlocking {
    println("${now()} start")
    val report = async(Dispatchers.IO) {
        Thread.sleep(2000)
        "quarterly report"
    }
    println("${now()} waiting")
    val name = report.await()
    println("${now()} received $name")
}

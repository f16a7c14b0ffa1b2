import kotlinx.coroutines.*

fun main() = runBlocking {
    launch { println("default start: queued") }
    launch(Dispatchers.IO, CoroutineStart.UNDISPATCHED) {
        println("undispatched: begins on ${Thread.currentThread().name}")
        delay(100)
        println("undispatched: continues on ${Thread.currentThread().name}")
    }
    println("end of the runBlocking body")
}

import kotlinx.coroutines.*

val here: String get() = Thread.currentThread().name

fun main() = runBlocking {
    val job = launch(Dispatchers.Unconfined) {
        println("1. starts straight away on $here")
        delay(200)
        println("3. after delay it is on $here")
        withContext(Dispatchers.IO) { Thread.sleep(50) }
        println("4. and now on $here")
    }
    println("2. caller goes on, on $here")
    job.join()
}

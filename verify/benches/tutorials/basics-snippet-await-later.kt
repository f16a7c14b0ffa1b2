import kotlinx.coroutines.*

runBlocking {
    // start both first, and only then await
    val first = async { delay(400); "Ada" }
    val last = async { delay(300); "Okafor" }
    println("${first.await()} ${last.await()}")
}

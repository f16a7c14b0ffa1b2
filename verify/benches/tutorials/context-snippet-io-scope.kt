import kotlinx.coroutines.*

val scope = CoroutineScope(Dispatchers.IO + CoroutineName("prefetch"))
scope.launch {
    delay(200)
    println("${coroutineContext[CoroutineName]} is done")
}
Thread.sleep(500)
scope.cancel()

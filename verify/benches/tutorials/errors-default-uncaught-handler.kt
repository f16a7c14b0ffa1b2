import kotlinx.coroutines.*

@OptIn(DelicateCoroutinesApi::class)
fun main() = runBlocking {
    Thread.setDefaultUncaughtExceptionHandler { thread, e ->
        println("Uncaught on ${thread.name}: ${e.javaClass.simpleName}")
    }
    GlobalScope.launch {
        val nickname: String? = null
        println(nickname!!.length)
    }.join()
    println("The program carries on")
}

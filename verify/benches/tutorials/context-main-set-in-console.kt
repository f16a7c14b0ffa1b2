import kotlinx.coroutines.*
import kotlinx.coroutines.test.resetMain
import kotlinx.coroutines.test.setMain

@OptIn(ExperimentalCoroutinesApi::class, DelicateCoroutinesApi::class)
fun main() = runBlocking {
    val fakeUi = newSingleThreadContext("fake-ui")
    Dispatchers.setMain(fakeUi)
    MainScope().launch {
        val title = withContext(Dispatchers.IO) { "Today's headlines" }
        println("'$title' drawn on ${Thread.currentThread().name}")
    }.join()
    Dispatchers.resetMain()
    fakeUi.close()
}

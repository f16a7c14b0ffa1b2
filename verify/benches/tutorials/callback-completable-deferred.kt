import kotlinx.coroutines.*
import kotlin.concurrent.thread

object MapSdk {
    fun init(onReady: (version: String) -> Unit) {
        thread { Thread.sleep(400); onReady("7.2") }
    }
}

fun main() = runBlocking {
    val ready = CompletableDeferred<String>()
    MapSdk.init { ready.complete(it) }
    for (layer in listOf("roads", "traffic")) {
        launch { println("Drawing $layer with SDK ${ready.await()}") }
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.awaitClose
import kotlinx.coroutines.flow.*

fun interface TextWatcher { fun changed(text: String) }

class TextBox {
    private val watchers = mutableListOf<TextWatcher>()
    fun add(w: TextWatcher) { watchers += w }
    fun remove(w: TextWatcher) { watchers -= w }
    fun type(text: String) = watchers.forEach { it.changed(text) }
}

fun TextBox.changes() = callbackFlow {
    val watcher = TextWatcher { trySend(it) }
    add(watcher)
    awaitClose { remove(watcher) }
}

fun main() = runBlocking {
    val box = TextBox()
    val job = box.changes().onEach { println("Text is now '$it'") }.launchIn(this)
    for (text in listOf("h", "he", "hey")) {
        delay(50)
        box.type(text)
    }
    delay(50)
    job.cancelAndJoin()
    box.type("nobody hears this")
}

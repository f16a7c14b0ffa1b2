import kotlinx.coroutines.*
import kotlin.coroutines.*

class ConfirmDialog {
    private var pending: Continuation<Boolean>? = null

    suspend fun ask(question: String): Boolean = suspendCoroutine {
        println(question)
        pending = it
    }

    fun click(yes: Boolean) {
        pending?.resume(yes)
        pending = null
    }
}

fun main() = runBlocking {
    val dialog = ConfirmDialog()
    launch { println(if (dialog.ask("Delete album?")) "Deleted" else "Kept") }
    delay(400)
    println("User taps No")
    dialog.click(false)
}

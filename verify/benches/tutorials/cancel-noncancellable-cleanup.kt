import kotlinx.coroutines.*

suspend fun saveDraft() {
    delay(300)
    println("Draft saved")
}

fun main() = runBlocking {
    val editor = launch {
        try {
            println("Editing...")
            awaitCancellation()
        } finally {
            withContext(NonCancellable) {
                saveDraft()
            }
        }
    }
    delay(500)
    editor.cancelAndJoin()
    println("Editor closed")
}

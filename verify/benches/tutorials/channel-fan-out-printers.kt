import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel

data class Document(val title: String, val pages: Int)

fun main() = runBlocking {
    val queue = Channel<Document>()
    val printers = List(3) { id ->
        launch {
            for (doc in queue) {
                delay(doc.pages * 40L)
                println("Printer $id finished ${doc.title}")
            }
        }
    }
    listOf(7, 2, 4, 1, 9, 3).forEachIndexed { i, pages -> queue.send(Document("doc$i", pages)) }
    queue.close()
    printers.joinAll()
}

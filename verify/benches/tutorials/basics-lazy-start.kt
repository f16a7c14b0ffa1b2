import kotlinx.coroutines.*

fun main() = runBlocking {
    val thumbnail = async(start = CoroutineStart.LAZY) {
        println("Rendering thumbnail")
        delay(300)
        "thumb.png"
    }
    val poster = async(start = CoroutineStart.LAZY) {
        println("Rendering poster")
        delay(3000)
        "poster.png"
    }
    delay(500)
    println("Nothing has started yet")
    println("Got ${thumbnail.await()}")
    poster.cancel() // otherwise runBlocking would wait for it
}

import kotlin.concurrent.thread

@Volatile
var finished = false

fun main() {
    thread(isDaemon = true) {
        while (true) {
            println("autosave")
            Thread.sleep(200)
        }
    }
    val editor = thread {
        while (!finished) Thread.sleep(20)
        println("Editor closed")
    }
    Thread.sleep(500)
    finished = true
    editor.join()
}

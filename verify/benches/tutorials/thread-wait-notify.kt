import kotlin.concurrent.thread

class Letterbox {
    private val lock = Object()
    private var letter: String? = null

    fun put(value: String) = synchronized(lock) {
        while (letter != null) lock.wait()
        letter = value
        lock.notifyAll()
    }

    fun take(): String = synchronized(lock) {
        while (letter == null) lock.wait()
        val value = letter!!
        letter = null
        lock.notifyAll()
        value
    }
}

fun main() {
    val box = Letterbox()
    thread { repeat(4) { box.put("letter $it") } }
    thread { repeat(4) { println("Read ${box.take()}") } }.join()
}

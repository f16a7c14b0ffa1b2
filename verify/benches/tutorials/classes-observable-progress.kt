import kotlinx.coroutines.*
import kotlin.properties.Delegates

class Upload(private val file: String) {
    var progress: Int by Delegates.observable(0) { _, old, new ->
        println("$file: $old% -> $new%")
    }

    suspend fun start(step: Int) {
        while (progress < 100) {
            delay((80L..160L).random())
            progress = minOf(100, progress + step)
        }
    }
}

suspend fun main(): Unit = coroutineScope {
    launch { Upload("notes.txt").start(50) }
    launch { Upload("movie.mp4").start(30) }
}

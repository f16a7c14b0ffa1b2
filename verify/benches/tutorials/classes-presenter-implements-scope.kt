import kotlinx.coroutines.*
import kotlin.coroutines.CoroutineContext

class GalleryPresenter : CoroutineScope {
    private lateinit var job: Job
    override val coroutineContext: CoroutineContext
        get() = Dispatchers.Default + job

    fun attach() { job = Job() }
    fun detach() { job.cancel() }

    fun load(photo: String, time: Long) = launch {
        delay(time)
        println("Showing $photo")
    }
}

fun main() = runBlocking {
    with(GalleryPresenter()) {
        attach()
        load("icon.png", 100)
        load("panorama.png", 2000)
        delay(500)
        detach()
    }
    println("Detached")
}

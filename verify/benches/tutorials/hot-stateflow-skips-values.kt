import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val light = MutableStateFlow("red")
    val job = light.onEach { println("Driver sees $it") }.launchIn(this)
    yield()
    light.value = "red" // equal, so ignored
    yield()
    light.value = "amber" // overwritten before the collector runs
    light.value = "green"
    yield()
    job.cancel()
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlin.random.Random

data class Profile(val id: Int, val latency: Long)

suspend fun fetchProfile(id: Int): Profile = withContext(Dispatchers.IO) {
    val latency = Random.nextLong(100, 400)
    delay(latency)
    Profile(id, latency)
}

@OptIn(ExperimentalCoroutinesApi::class)
suspend fun main() {
    (1..9).asFlow()
        .flatMapMerge(concurrency = 3) { id -> flow { emit(fetchProfile(id)) } }
        .collect { println(it) }
}

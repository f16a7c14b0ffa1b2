import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun track(parcel: String) = flow {
    emit("$parcel packed")
    delay(250)
    emit("$parcel shipped")
}

@OptIn(ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val parcels = flowOf("A", "B", "C").onEach { delay(100) }
    println("concat: " + parcels.flatMapConcat { track(it) }.toList())
    println("merge:  " + parcels.flatMapMerge { track(it) }.toList())
    println("latest: " + parcels.flatMapLatest { track(it) }.toList())
}

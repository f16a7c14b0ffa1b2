import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun <T> Flow<T>.throttleFirst(windowMs: Long): Flow<T> = flow {
    var last = 0L
    collect { value ->
        val now = System.currentTimeMillis()
        if (now - last >= windowMs) {
            last = now
            emit(value)
        }
    }
}

fun main() = runBlocking {
    (1..12).asFlow()
        .onEach { delay(90) }
        .throttleFirst(300)
        .collect { println("Click $it accepted") }
}

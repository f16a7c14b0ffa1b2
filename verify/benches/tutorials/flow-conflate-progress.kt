import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun downloadProgress() = flow {
    for (percent in 0..100 step 10) {
        emit(percent)
        delay(70)
    }
}

suspend fun main() {
    downloadProgress().conflate().collect { percent ->
        println("[" + "#".repeat(percent / 10).padEnd(10) + "] $percent%")
        delay(250)
    }
}

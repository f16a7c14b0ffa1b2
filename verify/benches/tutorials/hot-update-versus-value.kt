import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

suspend fun main() {
    val unsafe = MutableStateFlow(0)
    val safe = MutableStateFlow(0)
    withContext(Dispatchers.Default) {
        repeat(20) {
            launch {
                repeat(500) {
                    unsafe.value += 1
                    safe.update { n -> n + 1 }
                }
            }
        }
    }
    println("value += 1 gave ${unsafe.value}")
    println("update gave ${safe.value}")
}

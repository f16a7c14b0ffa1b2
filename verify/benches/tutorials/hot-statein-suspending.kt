import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun remoteConfig() = flow {
    delay(300)
    emit(mapOf("theme" to "light"))
    delay(300)
    emit(mapOf("theme" to "dark"))
}

suspend fun main() = coroutineScope {
    val config = remoteConfig().stateIn(this)
    println("Initially ${config.value["theme"]}")
    delay(500)
    println("Later ${config.value["theme"]}")
}

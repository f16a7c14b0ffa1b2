import kotlinx.coroutines.*

fun CoroutineScope.startInstall(): Job = launch {
    delay(1100)
}

fun main() = runBlocking {
    val install = startInstall()
    val progress = buildString {
        append("Installing")
        while (!install.isCompleted) {
            append('.')
            delay(200)
        }
    }
    println("$progress done")
}

import kotlinx.coroutines.*

suspend fun main() {
    println("Doors open")
    coroutineScope {
        launch { arrive("Priya", 700) }
        launch { arrive("Tom", 200) }
        launch { arrive("Ines", 450) }
    }
    println("Everyone is here")
}

private suspend fun arrive(guest: String, travelTime: Long) {
    delay(travelTime)
    println("$guest arrived")
}

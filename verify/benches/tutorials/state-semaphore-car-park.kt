import kotlinx.coroutines.*
import kotlinx.coroutines.sync.Semaphore
import kotlinx.coroutines.sync.withPermit

fun main() = runBlocking {
    val spaces = Semaphore(permits = 3)
    for (car in 'A'..'G') {
        launch {
            spaces.withPermit {
                println("Car $car parks, ${spaces.availablePermits} free")
                delay(400)
                println("Car $car leaves")
            }
        }
    }
}

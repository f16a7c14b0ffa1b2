import kotlinx.coroutines.*

fun main() = runBlocking {
    println("Putting the kettle on")
    launch {
        delay(1500)
        println("Water is boiling")
    }
    println("Looking for a mug in the meantime")
}

import kotlinx.coroutines.*

// Exercise 3: in which order are the letters printed?
fun main() = runBlocking {
    print("A")
    launch {
        print("B")
        launch { print("C") }
        delay(50)
        print("D")
    }
    coroutineScope {
        launch { print("E") }
        print("F")
    }
    print("G")
    delay(100)
    println("H")
}

import kotlinx.coroutines.GlobalScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch

fun main() {
    GlobalScope.launch {
        for (page in 1..10) {
            println("Printing page $page")
            delay(400)
        }
    }
    // nothing waits for GlobalScope, so keep the JVM alive for a bit
    Thread.sleep(1400)
    println("Switching the printer off")
}

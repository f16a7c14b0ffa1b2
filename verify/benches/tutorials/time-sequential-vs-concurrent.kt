import kotlinx.coroutines.*
import kotlin.system.measureTimeMillis

suspend fun toast() = delay(600)
suspend fun eggs() = delay(900)

fun main() = runBlocking {
    val oneByOne = measureTimeMillis {
        toast()
        eggs()
    }
    val together = measureTimeMillis {
        joinAll(launch { toast() }, launch { eggs() })
    }
    println("One by one: $oneByOne ms")
    println("Together: $together ms")
}

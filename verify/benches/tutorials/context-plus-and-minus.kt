import kotlinx.coroutines.*

fun main() {
    val base = Dispatchers.Default + CoroutineName("indexer")
    println(base)

    val changed = base + Dispatchers.IO
    println(changed)
    println(changed.minusKey(CoroutineName))

    runBlocking(changed) {
        println("My job is ${coroutineContext[Job]}")
        println("Elements: ${coroutineContext.fold(0) { count, _ -> count + 1 }}")
    }
}

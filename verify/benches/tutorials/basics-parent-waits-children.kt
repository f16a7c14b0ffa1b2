import kotlinx.coroutines.*

fun main() = runBlocking {
    val build = launch {
        listOf("core", "ui", "docs").forEachIndexed { index, module ->
            launch {
                delay(250L * (3 - index))
                println(":$module built")
            }
        }
        println("All modules scheduled")
    }
    build.invokeOnCompletion { println("BUILD SUCCESSFUL") }
    delay(50)
    println("Children: ${build.children.count()}")
    build.join()
}

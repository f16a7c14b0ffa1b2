import kotlinx.coroutines.*

fun average(values: List<Int>) = values.sum() / values.size

suspend fun main() {
    try {
        coroutineScope {
            val result = async { average(emptyList()) }
            try {
                println(result.await())
            } catch (e: ArithmeticException) {
                println("Caught at await: ${e.message}")
            }
        }
    } catch (e: ArithmeticException) {
        println("The scope failed as well: ${e.message}")
    }
}

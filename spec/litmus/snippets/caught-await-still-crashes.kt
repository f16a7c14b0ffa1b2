// Catching what await throws does not save the parent.
import kotlinx.coroutines.*

fun main(args: Array<String>) {
    println("${args.size} arguments")
    try {
        runBlocking {
            val price = async<Int> { throw ArithmeticException("overflow") }
            val total = 1 + try { price.await() } catch (e: ArithmeticException) { -1 }
            println("total $total, active $isActive")
        }
    } catch (e: RuntimeException) {
        println("${e::class.simpleName} ${e.javaClass.name}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "0 arguments"
// stdout: "total 0, active false"
// stdout: "ArithmeticException java.lang.ArithmeticException"
// exit: 0

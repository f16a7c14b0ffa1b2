import java.math.BigInteger

val fibonacci = sequence {
    var a = BigInteger.ZERO
    var b = BigInteger.ONE
    while (true) {
        yield(a)
        a = b.also { b += a }
    }
}

fun main() {
    println(fibonacci.take(12).joinToString())
    println("Number 100 is ${fibonacci.elementAt(100)}")
}

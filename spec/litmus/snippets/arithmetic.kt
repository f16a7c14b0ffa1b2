// Int and Long arithmetic, overflow, precedence and literals.
import kotlinx.coroutines.*

const val DAY = 24 * 60 * 60 * 1000
val budget: Long = 30 * 1000

fun widen(n: Long) = n * n
fun pick(n: Int) = "Int $n"
fun pick(n: Long) = "Long $n"
fun pick(n: String, twice: Boolean = false) = "String ${if (twice) n + n else n}"

fun main() {
    println("${DAY * 30} ${DAY * 30L} ${budget * DAY} ${widen(100_000)} ${Int.MAX_VALUE + 1} ${Long.MIN_VALUE} ${-Int.MIN_VALUE}")
    println("${-7 / 2} ${-7 % 2} ${7 - 2 - 1} ${2 + 3 * 4} ${0xFF + 0b101} ${5_000_000_000} ${(1L + Int.MAX_VALUE).toInt()}")
    println("${pick(1)}, ${pick(1L)}, ${pick(3_000_000_000)}, ${pick("x", twice = true)}")
    var total: Long = 0
    total += Int.MAX_VALUE
    total++
    total *= 2
    val mixed = if (total > 0) 2_000_000_000 else 0L
    val limits: List<Long> = listOf(2_000_000_000, 1)
    println("$total ${mixed + mixed} ${limits[0] * 2} ${maxOf(total, 1)} ${minOf(3, 2)}")
    println(!true || 1 < 2 == true && "a" < "b")
    var i = 0
    println("${i++ + i++} ${--i} ${i in 0..1} ${i !in listOf(1)}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "-1702967296 2592000000 2592000000000 10000000000 -2147483648 -9223372036854775808 -2147483648"
// stdout: "-3 -1 4 14 260 5000000000 -2147483648"
// stdout: "Int 1, Long 1, Long 3000000000, String xx"
// stdout: "4294967296 4000000000 4000000000 4294967296 2"
// stdout: "true"
// stdout: "1 1 true false"
// exit: 0

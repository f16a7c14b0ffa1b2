// The list and range functions.
import kotlinx.coroutines.*

fun main() {
    val numbers = List(5) { it * it }
    println("${numbers.filter { it % 2 == 0 }} ${numbers.filterNot { it > 1 }} ${numbers.drop(3)} ${numbers.take(9)} ${numbers.reversed()}")
    println("${numbers.fold("") { text, n -> text + n }} ${numbers.sumOf { it * 2L }} ${numbers.sumOf { it }} ${listOf(1L, 2).sum()}")
    println("${numbers.all { it >= 0 }} ${numbers.none { it > 9 }} ${numbers.find { it > 3 }} ${numbers.last()} ${numbers.getOrNull(5)} ${numbers.lastOrNull()}")
    println("${numbers.indices} ${1..10 step 4} ${10 downTo 1 step 4} ${(3..1).toList()} ${(0 until 3L).toList()} ${numbers.lastIndex}")
    println("${listOf("b", "a").sorted() + "c"} ${listOf(1, null).filterNotNull()} ${numbers.joinToString("") { "<$it>" }} ${arrayOf(1, 2).contentToString()}")
    val log = MutableList(3) { 0 }
    log[1] = 5
    log[1] += 2
    log.remove(0)
    log += listOf(8, 9)
    log -= 8
    println("$log ${log == listOf(7, 0, 9)} ${log.size} ${log.isNotEmpty()} ${log.onEach { print(it) }.first()}")
    log.clear()
    println(runCatching { log.first() })
    println(ArrayList<String>().apply { add("x"); addAll(arrayListOf("y")) })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[0, 4, 16] [0, 1] [9, 16] [0, 1, 4, 9, 16] [16, 9, 4, 1, 0]"
// stdout: "014916 60 30 3"
// stdout: "true false 4 16 null 16"
// stdout: "0..4 1..9 step 4 10 downTo 2 step 4 [] [0, 1, 2] 4"
// stdout: "[a, b, c] [1] <0><1><4><9><16> [1, 2]"
// stdout: "709[7, 0, 9] true 3 true 7"
// stdout: "Failure(java.util.NoSuchElementException: List is empty.)"
// stdout: "[x, y]"
// exit: 0

// Ranges and progressions: their text, elements, members and equality.
import kotlinx.coroutines.*

fun main() {
    for (range in listOf(2..5, 4..4, 5..4, 2..9 step 3, 9 downTo 2 step 3, 3 downTo 1, 1 downTo 3, 5..1 step 2, -4..-1 step 2)) {
        println("$range: ${range.toList()} ${range.count()} ${(0..9).filter { it in range }}")
    }
    val wide = 2_000_000_000L..2_000_000_001
    println("$wide ${wide.map { it * 2 }} ${(2_000_000_000..2_000_000_001).map { it * 2 }}")
    println("${7 in 0..Int.MAX_VALUE} ${-1 in 0..Int.MAX_VALUE} ${0 in 0 until 0} ${5_000_000_000 in 0..Long.MAX_VALUE}")
    println("${1..3 == 1..3} ${1..3 == 1..4} ${1..3 == 0..3} ${(1..3).equals(listOf(1, 2, 3))} ${(1..3).equals(1L..3L)}")
    println("${3..1 == 5..2} ${1..6 step 2 == 1..5 step 2} ${1..5 step 2 == 1..5 step 4} ${1 downTo 3 == 5..1 step 2} ${(3..1).equals(3L..1L)}")
    println("${1..3 step 1 == 1..3} ${1..3 == 1..3 step 1} ${3..1 == 1 downTo 3} ${1 downTo 3 == 3..1} ${1..1 step 2 == 1..1 step 3}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "2..5: [2, 3, 4, 5] 4 [2, 3, 4, 5]"
// stdout: "4..4: [4] 1 [4]"
// stdout: "5..4: [] 0 []"
// stdout: "2..8 step 3: [2, 5, 8] 3 [2, 5, 8]"
// stdout: "9 downTo 3 step 3: [9, 6, 3] 3 [3, 6, 9]"
// stdout: "3 downTo 1 step 1: [3, 2, 1] 3 [1, 2, 3]"
// stdout: "1 downTo 3 step 1: [] 0 []"
// stdout: "5..1 step 2: [] 0 []"
// stdout: "-4..-2 step 2: [-4, -2] 2 []"
// stdout: "2000000000..2000000001 [4000000000, 4000000002] [-294967296, -294967294]"
// stdout: "true false false true"
// stdout: "true false false false false"
// stdout: "true true false true false"
// stdout: "true false false true false"
// exit: 0

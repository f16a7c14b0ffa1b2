// `==`, `===` and order, for each kind of value.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun alike(a: Any?, b: Any?) = a == b

fun main() {
    println("${alike(listOf(1, 2), listOf(1, 2))} ${alike(listOf(1, 2), listOf(3, 2))} ${alike(listOf(1), listOf(1, 2))} ${alike(listOf(1, 2), 1 to 2)}")
    println("${alike(1 to "a", 1 to "a")} ${alike(Result.success(1), Result.success(1))} ${alike(arrayOf(1), listOf(1))} ${alike(1, 1L)} ${alike("a", "b")}")
    val name = CoroutineName("a")
    println("${alike(name, CoroutineName("a"))} ${alike(name, name + Dispatchers.IO)} ${alike(name + Dispatchers.IO, name + Dispatchers.Default)}")
    println("${Dispatchers.IO === Dispatchers.IO} ${EmptyCoroutineContext === EmptyCoroutineContext} ${name === CoroutineName("b")} ${GlobalScope === GlobalScope}")
    println("${CoroutineScope(name) === CoroutineScope(name)} ${alike({ 1 }, { 1 })} ${alike(Job(), Job())}")
    val error = Error("a")
    println("${error == Error("a")} ${error === error} ${alike(Result.failure<Int>(error), Result.failure<Int>(error))}")
    println("${false < true} ${true <= false} ${"b" > "ab"} ${"\uFF5E" < "\uD83D\uDE00"} ${2L >= 2} ${listOf(true, false).sorted()}")
    println("${2 in listOf(1, 2)} ${3 in listOf(1, 2)} ${listOf(1) in listOf(listOf(2), listOf(1))} ${2 in mutableListOf(2)}")
    val listener = { println("called") }
    val mixed = mutableListOf<Any>(3..1, name + Dispatchers.IO, listener, 1L)
    println("${mixed.remove(5..2)} ${mixed.remove(Dispatchers.IO + name)} ${mixed.remove(listener)} ${mixed.remove("1")} $mixed")
    println("${"abc".contains("bc")} ${"abc".startsWith("ab")} ${"abc".startsWith("bc")} ${"abc".endsWith("bc")} ${"abc".endsWith("ab")} ${"aÉß".uppercase()} ${"AÉ".lowercase()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "true false false false"
// stdout: "true true false false false"
// stdout: "true false false"
// stdout: "true true false true"
// stdout: "false false false"
// stdout: "false true true"
// stdout: "true false true false true [false, true]"
// stdout: "true false true true"
// stdout: "true true true false [1]"
// stdout: "true true false true false AÉSS aé"
// exit: 0

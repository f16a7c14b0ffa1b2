// A lambda takes its parameters, its receiver and its right to suspend from its place, however deep that is.
import kotlinx.coroutines.*

fun apply(start: Int, stages: List<(Int) -> Int>) = stages.fold(start) { value, stage -> stage(value) }
suspend fun each(vararg tasks: suspend () -> Any) = tasks.map { it() }
fun named(stage: Pair<String, (Int) -> Int>) = stage.second.invoke(1)
fun <T> applyTo(start: T, stages: List<(T) -> T>) = stages.fold(start) { value, stage -> stage(value) }
fun <T> same(value: T) = value
val yes = "a".length == 1

fun main() = runBlocking<Unit> {
    run { println(apply(1, listOf({ it + 3 }, { it * 10 }))) }
    run { println(apply(stages = mutableListOf({ it + 3 }), start = 1)) }
    run { listOf(100).forEach { println(apply(1, listOf({ it + 3 }))) } }
    run { listOf(100).forEach { println(apply(1, List(2) { { it + 3 } })) } }
    run { listOf(100).forEach { println(apply(1, listOf(1, 2).map { n -> { it + n } })) } }
    run { listOf(100).forEach { println(apply(1, if (yes) listOf({ it + 3 }) else emptyList())) } }
    run { listOf(100).forEach { println(named("a" to { it + 3 })) } }
    run { listOf(100).forEach { println(named(Pair("a", { it + 3 }))) } }
    run { listOf(100).forEach { val f = { it + 3 }; println(f()) } }
    run { listOf(100).forEach { val all = listOf({ n: Int -> n }, { it + 3 }); println(all[1](1)) } }
    run { listOf(100).forEach { val g = { n: Int -> n }; val all = listOf(g, { it + 3 }); println(all[1](1)) } }
    run { listOf(100).forEach { val f: (Int) -> Int = if (yes) { { it + 3 } } else { { it } }; println(f(1)) } }
    run { listOf(100).forEach { val f: (Int) -> (Int) -> Int = { { it + 3 } }; println(f(1)(2)) } }
    run { listOf(100).forEach { val f: (Int) -> Int = try { { it + 3 } } finally { }; println(f(1)) } }
    run { listOf(100).forEach { var f = { n: Int -> n }; f = { it + 3 }; println(f(1)) } }
    run {
        listOf(100).forEach { val all = mutableListOf<(Int) -> Int>(); all += { it + 3 }; all.add { it }; all[1] = { it * 2 }; println(apply(1, all)) }
    }
    run {
        listOf(100).forEach { val d = CompletableDeferred<(Int) -> Int>(); d.complete { it + 3 }; println(d.await()(1)) }
    }
    run {
        listOf(100).forEach { fun f(): List<(Int) -> Int> = listOf({ it + 3 })
            println(apply(1, f())) }
    }
    run { println(each({ yield(); 1 }, { 2 })) }
    run { println(each(*arrayOf({ yield(); 1 }))) }
    run {
        val all: List<suspend CoroutineScope.() -> Unit> = listOf({ println(coroutineContext[CoroutineName]) })
        launch(CoroutineName("a"), block = all[0]).join()
    }
    run {
        fun start(all: List<suspend CoroutineScope.() -> Unit>) = launch(CoroutineName("a"), block = all[0])
        start(listOf({ println(coroutineContext[CoroutineName]) })).join()
    }
    run {
        fun call(all: List<String.() -> Int>) = all[0]("abc")
        with("a") { println(call(listOf({ length }))) }
    }
    run { val f: String.(Int) -> Int = { length + it }; println("ab".f(1) + f("abc", 1)) }
    run { val f: (Pair<Int, Int>) -> Int = { (a, b) -> a - b }; println(f(3 to 1)) }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "40"
// stdout: "4"
// stdout: "4"
// stdout: "7"
// stdout: "4"
// stdout: "4"
// stdout: "4"
// stdout: "4"
// stdout: "103"
// stdout: "4"
// stdout: "4"
// stdout: "4"
// stdout: "5"
// stdout: "4"
// stdout: "4"
// stdout: "8"
// stdout: "4"
// stdout: "4"
// stdout: "[1, 2]"
// stdout: "[1]"
// stdout: "CoroutineName(a)"
// stdout: "CoroutineName(a)"
// stdout: "3"
// stdout: "7"
// stdout: "2"
// stdout: "end"
// exit: 0

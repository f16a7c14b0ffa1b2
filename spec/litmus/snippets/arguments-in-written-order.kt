// Named arguments are evaluated as written, and defaults after them.
import kotlinx.coroutines.*

fun note(text: String) = text.also { print("$it ") }
fun join(a: String = note("default"), b: String, vararg rest: Int, last: String = a + b) = "$last${rest.toList()}"
infix fun String.then(next: String) = "$this>$next"
operator fun Job.plus(name: String) = this + CoroutineName(name)

fun main() = runBlocking {
    println(join(b = note("b"), a = note("a")))
    println(join(b = note("b")))
    println(join("x", "y", 1, 2, last = "z") then "end")
    launch(start = CoroutineStart.UNDISPATCHED.also { note("start") }, context = (Job() + note("name"))) {
        println(coroutineContext[CoroutineName])
    }
    val twice: ((Int) -> Int) -> (Int) -> Int = { f -> { f(f(it)) } }
    println(twice { it * 3 }(2))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "b a ab[]"
// stdout: "b default defaultb[]"
// stdout: "z[1, 2]>end"
// stdout: "start name CoroutineName(name)"
// stdout: "18"
// exit: 0

// Function references, `use`, and jumps out of the program's own inline functions.
import java.io.Closeable

class Door(val name: String, private val jams: Boolean = false) : Closeable {
    fun knock(times: Int) = name.repeat(times)
    override fun close() { println("closing $name"); check(!jams) { "jammed" } }
}
inline fun <T> twice(block: (Int) -> T): T {
    try { block(1); return block(2) } catch (e: Throwable) { println("caught"); throw e } finally { println("finally") }
}
fun search(wanted: Int): String {
    twice { outer -> twice { inner -> if (outer * 10 + inner == wanted) return "found $wanted" } }
    return "none"
}
fun isOdd(n: Int) = n % 2 == 1
class Task(val block: StringBuilder.() -> Unit, val done: (String) -> Unit) { fun run() = done(buildString { block() }) }

fun main() {
    val doors = listOf("a", "b").map(::Door)
    println("${doors.map(Door::name)} ${listOf(1, 2).map(doors[1]::knock)} ${(1..5).filter(::isOdd).fold(0, Int::plus)}")
    val knock = Door::knock
    val halve = fun(n: Int): Int { return n / 2 }
    println("${knock(doors[0], 3)} ${halve(9)} ${listOf("1", "x").map(String::toIntOrNull)}")
    listOf(1, 2).forEach(::println)
    Task({ append("built") }, ::println).apply { run() }.done("again")
    println(doors[0].use { it.knock(2) })
    val failure = runCatching { Door("c", jams = true).use { error("inside") } }.exceptionOrNull()
    println("$failure ${failure?.suppressed?.toList()}")
    println(search(12))
    println(search(0))
    for (round in 1..3) { twice { if (round == 1) continue; if (round == 2) break }; println("never") }
    assert(search(11) == "none") { "assertions are off" }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[a, b] [b, bb] 9"
// stdout: "aaa 4 [1, null]"
// stdout: "1"
// stdout: "2"
// stdout: "built"
// stdout: "again"
// stdout: "closing a"
// stdout: "aa"
// stdout: "closing c"
// stdout: "java.lang.IllegalStateException: inside [java.lang.IllegalStateException: jammed]"
// stdout: "finally"
// stdout: "finally"
// stdout: "found 12"
// stdout: "finally"
// stdout: "finally"
// stdout: "finally"
// stdout: "none"
// stdout: "finally"
// stdout: "finally"
// stdout: "finally"
// stdout: "finally"
// exit: 0

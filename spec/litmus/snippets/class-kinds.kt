// Data, sealed, enum and value classes, interfaces, and exceptions with bodies.
import kotlinx.coroutines.*

sealed class State<out T> {
    data object Idle : State<Nothing>()
    data class Ready<T>(val value: T, val tags: List<String> = listOf("a")) : State<T>()
    class Failed(val value: String) : State<Nothing>()
}
enum class Level(val weight: Double) {
    LOW(0.5), HIGH(2.0) { override fun shout() = name + "!" };
    open fun shout() = name.lowercase()
    companion object { fun of(weight: Double) = entries.first { it.weight >= weight } }
}
@JvmInline value class Id(val raw: Long)
data class Point(val x: Int, var y: Char)
interface Named { val name: String; fun greet(mark: String = ".") = "I am $name$mark" }
class Both(override val name: String) : Named { override fun greet(mark: String) = super.greet(mark) + "!" }
fun interface Check<T> { suspend fun passes(value: T): Boolean }
class Holder { var state: State<Int> = State.Idle; val fixed: State<Int> = State.Ready(4) }
class Busy(val attempt: Int) : IllegalStateException() { var seen = 0; override val message get() = "busy $attempt, seen $seen" }
data class Http(val code: Int, override val cause: Throwable? = null) : Exception("http")

fun show(state: State<Int>) = when (state) {
    State.Idle -> "idle"
    is State.Ready -> "${state.value + 1}"
    is State.Failed -> state.value
}

fun main() = runBlocking<Unit> {
    println(listOf(State.Idle, State.Ready(1), State.Failed("no")).map(::show))
    println("${State.Idle} ${State.Ready(Id(1)).copy(tags = emptyList())} ${State.Ready(1) == State.Ready(1)} ${Id(2) == Id(2)}")
    val holder = Holder()
    println(when (holder.fixed) { is State.Ready -> holder.fixed.value * 2; is State.Failed -> holder.fixed.value; else -> 0 })
    println("${Level.values().map { it.shout() }} ${Level.of(1.0)} ${Level.LOW.compareTo(Level.HIGH)} ${Level.HIGH.ordinal}")
    println(runCatching { Level.valueOf("low") }.exceptionOrNull()?.message?.takeLast(9))
    val point = Point(1, 'a')
    val points = mutableSetOf(point, Point(1, 'a'))
    println("$points ${point.hashCode()} ${listOf(point to 1) == listOf(Point(1, 'a') to 1)} ${point::class.simpleName} ${point::class == Point::class}")
    point.y = 'b'
    println("${point in points} ${mutableListOf(point).remove(Point(1, 'b'))} ${Both("b").greet()}")
    val small = Check<Int> { delay(1); it < 3 }
    println(small.passes(2))
    println(runCatching { throw Http(404, Busy(1)) }.exceptionOrNull()?.let { "${it.toString().take(14)} ${it.message} ${it.cause?.message}" })
    CoroutineScope(coroutineContext + SupervisorJob()).launch { throw Http(500) }.join()
    try { throw Busy(2) } catch (e: Busy) { e.seen++; println(e.toString().substringAfter("Busy")) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[idle, 2, no]"
// stdout: "Idle Ready(value=Id(raw=1), tags=[]) true true"
// stdout: "8"
// stdout: "[low, HIGH!] HIGH -1 1"
// stdout: "Level.low"
// stdout: "[Point(x=1, y=a)] 128 true Point true"
// stdout: "false true I am b.!"
// stdout: "true"
// stdout: "Http(code=404, http busy 1, seen 0"
// stdout: ": busy 2, seen 1"
// uncaught: "Http(code=500, cause=null)"
// exit: 0

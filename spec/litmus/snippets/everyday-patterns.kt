// Generic classes, builders, listeners and hand-written `equals`, as ordinary programs have them.
import kotlinx.coroutines.*

typealias Listener<T> = (T) -> Unit
sealed interface Either<out L, out R> {
    data class Left<L>(val left: L) : Either<L, Nothing>
    data class Right<R>(val right: R) : Either<Nothing, R>
}
fun doubled(either: Either<String, Long>) = when (either) { is Either.Left -> 0L; is Either.Right -> either.right * 2 }
class Bus<T> {
    private val listeners = mutableListOf<Listener<T>>()
    fun on(listener: Listener<T>): () -> Unit { listeners += listener; return { listeners -= listener } }
    fun emit(event: T) = listeners.forEach { it(event) }
}
abstract class UseCase<in P, R> {
    suspend operator fun invoke(input: P) = runCatching { execute(input) }
    protected abstract suspend fun execute(input: P): R
}
class Length : UseCase<String, Int>() { override suspend fun execute(input: String) = input.length.also { require(it > 0) } }
class Stack<T> : Iterable<T> {
    private class Node<T>(val value: T, val below: Node<T>?)
    private var top: Node<T>? = null
    fun push(value: T) = apply { top = Node(value, top) }
    override fun iterator() = object : Iterator<T> {
        var node = top
        override fun hasNext() = node != null
        override fun next() = node!!.also { node = it.below }.value
    }
}
class Coin(val cents: Int) {
    override fun equals(other: Any?): Boolean {
        if (javaClass != other?.javaClass) return false
        other as Coin
        return cents == other.cents
    }
    override fun hashCode() = cents
    override fun toString() = "${cents}c"
    operator fun inc() = Coin(cents + 1)
}
interface Left { fun side() = "left" }
interface Right { fun side() = "right" }
class Middle : Left, Right { override fun side() = super<Left>.side() + super<Right>.side() }
class Menu { val items = mutableListOf<String>(); operator fun String.unaryPlus() { items += this } }
class Ticks(private var left: Int) {
    operator fun iterator() = this
    suspend operator fun hasNext(): Boolean { delay(1); return left > 0 }
    operator fun next() = left--
}
fun kind(value: Any) = "any"
fun kind(value: CoroutineScope) = "scope"
fun showKind(job: Job) { if (job is CoroutineScope) println(kind(job)) }

fun main() = runBlocking<Unit> {
    println(doubled(Either.Right(2_000_000_000)))
    val bus = Bus<Int>()
    val off = bus.on { println("got $it") }
    bus.emit(1)
    off()
    bus.emit(2)
    println(listOf("ab", "").map { Length()(it) })
    val stack = Stack<Int>().push(1).push(2)
    println("${stack.map { it * 2 } + stack.sum()} ${2 in stack}")
    var coin = Coin(1)
    println("${coin++} ${coin == Coin(2)} ${setOf(coin, Coin(2))} ${Middle().side()} ${Menu().apply { +"soup" }.items}")
    for (tick in Ticks(2)) println(tick)
    val numbers = buildList { add(1); add(2) }.map { it + 1 }.toMutableList()
    for ((index, number) in numbers.withIndex()) numbers[1] = index + number * 2
    val any: Any = 1.5
    println("$numbers ${when (any) { is Int -> any + 1; is Double -> any * 2; else -> 0 }}")
    val outer = launch { repeat(2) { launch { delay(1) } } }
    yield()
    showKind(outer)
    println(outer.children.map { it.isActive }.toList())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "4000000000"
// stdout: "got 1"
// stdout: "[Success(2), Failure(java.lang.IllegalArgumentException: Failed requirement.)]"
// stdout: "[4, 2, 3] true"
// stdout: "1c true [2c] leftright [soup]"
// stdout: "2"
// stdout: "1"
// stdout: "[2, 9] 3.0"
// stdout: "scope"
// stdout: "[true, true]"
// exit: 0

// Objects are made at their first use; object expressions capture; `by` forwards and delegates.
import kotlinx.coroutines.*
import kotlin.coroutines.CoroutineContext
import kotlin.properties.Delegates
import kotlin.reflect.KProperty

object Registry {
    const val LIMIT = 2 * 3
    val names = mutableListOf<String>()
    init { println("registry"); register("self") }
}
fun register(name: String) { Registry.names += name }
open class Parent { companion object { init { println("parent") } } }
class Child(unit: Unit) : Parent() { companion object Maker { init { println("child") }; operator fun invoke() = "made" } }
enum class Mode { A, B; init { println("entry $name") }; companion object { init { println("modes") } } }

interface Counter { var count: Int; fun next(): Int; fun twice() = next() + next() }
class Doubling(private val inner: Counter) : Counter by inner { override fun next() = inner.next() * 2 }
class Logged<T>(private var value: T) {
    operator fun getValue(owner: Any?, property: KProperty<*>) = value.also { println("read ${property.name}") }
    operator fun setValue(owner: Any?, property: KProperty<*>, new: T) { value = new }
}
class Screen(context: CoroutineContext) : CoroutineScope by CoroutineScope(context + Job()) {
    var title: String? by Delegates.observable(null) { property, old, new -> println("${property.name}: $old to $new") }
    var even by Delegates.vetoable(0) { _, _, new -> new % 2 == 0 }
    var must: Int by Delegates.notNull()
    val big: Long by lazy { println("computed"); 2_000_000_000 }
    fun load() = launch { try { awaitCancellation() } finally { println("stopped") } }
}
class Presenter(private val base: CoroutineContext) : CoroutineScope {
    private val job = Job()
    override val coroutineContext get() = base + job
    private fun Int.twice() = this * 2 + if (isActive) 0 else 1
    fun ask() = async { 21.twice() }
}

fun main() = runBlocking<Unit> {
    println(Registry.LIMIT)
    register("main")
    println(Registry.names)
    Child(println("argument"))
    println("${Child()} ${Mode.B}")
    var step = 1
    val plain = object : Counter {
        override var count = 0
        override fun next(): Int { count += step++; return count }
    }
    val doubling = Doubling(plain)
    doubling.count = 10
    println("${doubling.next()} ${doubling.twice()} $step")
    data class Local(val n: Int) { fun more() = copy(n = n + step) }
    println(Local(1).more())
    var logged by Logged(1)
    logged += 2
    println(logged)
    val screen = Screen(coroutineContext)
    screen.title = "t"
    screen.even = 3
    println("${screen.even} ${screen.big + screen.big} ${runCatching { screen.must }}")
    val job = screen.load()
    yield()
    screen.cancel()
    job.join()
    println(Presenter(coroutineContext).ask().await())
    var tries = 0
    val flaky = lazy { check(++tries > 1); tries }
    println("$flaky ${runCatching { flaky.value }.isFailure} ${flaky.value} $flaky")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "6"
// stdout: "registry"
// stdout: "[self, main]"
// stdout: "parent"
// stdout: "child"
// stdout: "argument"
// stdout: "entry A"
// stdout: "entry B"
// stdout: "modes"
// stdout: "made B"
// stdout: "22 29 4"
// stdout: "Local(n=5)"
// stdout: "read logged"
// stdout: "read logged"
// stdout: "3"
// stdout: "title: null to t"
// stdout: "computed"
// stdout: "0 4000000000 Failure(java.lang.IllegalStateException: Property must should be initialized before get.)"
// stdout: "stopped"
// stdout: "42"
// stdout: "Lazy value not initialized yet. true 2 2"
// exit: 0

// Constructors, initialisers and accessors run in Kotlin's order, and a field is zero until it is set.
fun <T> note(what: String, value: T): T { println(what); return value }

open class Base(val id: Int, label: String = note("default", "b")) {
    open val size: Int = note("base size", 1)
    init { println("base sees $size ${describe()} $label"); prepare() }
    open fun describe() = "base"
    open fun prepare() {}
    protected open fun scale(by: Long = 2, plus: Long = 0) = id * by + plus
    fun scaled() = scale(plus = 1)
}
class Derived(id: Int, val extra: Int) : Base(note("argument", id + 1)) {
    override val size = note("derived size", 5)
    var kept = 0
    var reset = 1
    val late: Long
    init { late = 2_000_000_000; println("derived sees $size $kept $reset ${late * 2}") }
    constructor(text: String) : this(text.length, 9) { println("secondary") }
    override fun describe() = "derived $extra of ${super.describe()}"
    override fun prepare() { kept = 7; reset = 7 }
    override fun scale(by: Long, plus: Long) = super.scale(by, plus) * 10
}
class Account {
    var balance = 0
        set(value) { println("$field to $value"); field = value.coerceAtLeast(0) }
    var cents: Int
        get() = balance * 100
        set(value) { balance = value / 100 }
    lateinit var owner: String
    val hasOwner get() = this::owner.isInitialized
    constructor(start: Int) { balance = start }
}
class Outer(private val name: String) {
    inner class Inner(val n: Int) { fun both() = "$name.$n.${this@Outer.name}" }
    class Nested { fun alone() = SECRET }
    companion object { private const val SECRET = 4 }
}
class Grid(private val width: Int) : Comparable<Grid> {
    private val cells = IntArray(width * width)
    operator fun get(x: Int, y: Int) = cells[y * width + x]
    operator fun set(x: Int, y: Int, value: Int) { cells[y * width + x] = value }
    operator fun invoke(by: Int = 1) = cells.sum() * by
    operator fun iterator() = cells.iterator()
    operator fun unaryMinus() = Grid(width - 1)
    operator fun contains(value: Int) = value in cells
    override fun compareTo(other: Grid) = width - other.width
    override fun toString() = "Grid$width"
}
class Box<T : Any>(var item: T?) { fun <R : Any> map(change: (T) -> R) = Box(item?.let(change)) }

fun main() {
    val derived = Derived("abc")
    println("${derived.describe()} ${derived.scaled()} ${(derived as Base).size}")
    val account = Account(3)
    account.balance -= 5
    account.cents += 250
    println("${account.balance++} ${account.hasOwner} ${runCatching { account.owner }}")
    val nobody: Account? = null
    nobody?.owner = note("never", "x")
    println(Outer("o").Inner(2).both() + Outer.Nested().alone())
    val grid = Grid(2)
    grid[1, 1] = 4
    grid[0, 1]++
    grid[1, 1] *= 2
    for (cell in grid) print(cell)
    println(" ${grid()} ${grid(by = 2)} ${8 in grid} ${-grid < grid} ${listOf(grid, -grid).sorted()} ${maxOf(grid, Grid(3))}")
    println(Box<Long>(2_000_000_000).map { it * 2 }.item)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "argument"
// stdout: "default"
// stdout: "base size"
// stdout: "base sees 0 derived 0 of base b"
// stdout: "derived size"
// stdout: "derived sees 5 7 1 4000000000"
// stdout: "secondary"
// stdout: "derived 9 of base 90 5"
// stdout: "0 to 3"
// stdout: "3 to -2"
// stdout: "0 to 2"
// stdout: "2 to 3"
// stdout: "2 false Failure(kotlin.UninitializedPropertyAccessException: lateinit property owner has not been initialized)"
// stdout: "o.2.o4"
// stdout: "0018 9 18 true true [Grid1, Grid2] Grid3"
// stdout: "4000000000"
// exit: 0

// A loop over a mutable list throws at its next element once anything has been added or removed.
import kotlinx.coroutines.*

inline fun attempt(block: () -> Unit) = println(runCatching { block() })

fun main() = runBlocking<Unit> {
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) a.add(n) }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) a.remove(n) }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) if (n == 2) a.remove(n) }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) if (n == 3) a.remove(n) }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) { a.remove(n); a.add(n) } }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) { a.add(9); a.remove(9) } }; println(a) }
    run {
        val a = mutableListOf(1, 2, 3)
        attempt { for (n in a) if (n == 3) { a.add(9); a.remove(9) } }
        println(a)
    }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) a.remove(9) }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) { print(n); a[2] = 9 } }; println(a) }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) a.clear() }; println(a) }
    run { val a = mutableListOf(1, 2); attempt { for (n in a) { a.clear(); a.addAll(listOf(3, 4)) } }; println(a) }
    run { val a = mutableListOf(1, 2); attempt { for (n in a) a.addAll(emptyList()) } }
    run { val a = mutableListOf(1, 2); attempt { for (n in a) a += emptyList<Int>() } }
    run { val a = mutableListOf(1, 2); attempt { for (n in a) a.addAll(1..0) } }
    run { val a = mutableListOf(1, 2); attempt { for (n in a) a -= listOf(9) } }
    run { val a = mutableListOf(1, 2); attempt { a.forEach { a.remove(it); a.add(it) } } }
    run { val a = mutableListOf(1, 2); attempt { a.map { a.remove(it); a.add(it) } } }
    run { val a = mutableListOf(1, 2); attempt { a.filter { a.remove(it); a.add(it) } } }
    run { val a = mutableListOf(1, 2); attempt { a.joinToString { a.remove(it); a.add(it); "" } } }
    run { val a = mutableListOf(1, 2); attempt { a.any { a.remove(it); !a.add(it) } } }
    run { val a = mutableListOf(1, 2); attempt { for (n in a.toList()) { a.remove(n); a.add(n) } } }
    run { val a = mutableListOf(1, 2); attempt { for (i in a.indices) a.add(i) }; println(a) }
    run {
        val a = mutableListOf(1, 2)
        val view: List<Int> = a
        a.add(3)
        println(view)
        attempt { for (n in view) { a.remove(n); a.add(n) } }
    }
    run { val a = mutableListOf(1, 2); a.addAll(a); a += a; println(a); a -= a; println(a) }
    run { val a = mutableListOf(1, 2); launch { a.remove(1); a.add(1) }; attempt { for (n in a) yield() } }
    run { val jobs = mutableListOf<Job>(); jobs += launch { jobs += launch { } }; attempt { jobs.joinAll() } }
    run {
        val jobs = mutableListOf<Job>()
        jobs += launch { jobs.clear() }
        jobs += launch { }
        attempt { jobs.joinAll() }
    }
    run {
        val all = mutableListOf<Deferred<Int>>()
        all += async { all += async { 2 }; 1 }
        println(all.awaitAll())
    }
    run {
        val a = mutableListOf(1)
        val b = a.reversed()
        val c = a.sorted()
        val d = a + 2
        val e = a.take(5)
        a.add(3)
        println("$b $c $d $e")
    }
    run { val a = ArrayList<Int>(); a.add(1); val b = a.reversed(); a.add(2); println(b) }
    run { val a = mutableListOf(1); val b = a.onEach { }; a.add(2); println(b) }
    run { val a = mutableListOf(listOf(1), listOf(2)); println(a.remove(listOf(2))); println(a) }
    run {
        fun make(n: Int) = { n }
        val a = mutableListOf(make(1))
        println(a.remove(make(1)))
    }
    run { val f = { 1 }; val a = mutableListOf(f); println(a.remove(f)) }
    run { val a = mutableListOf(CoroutineName("a")); println(a.remove(CoroutineName("a"))) }
    run {
        val a = mutableListOf(1)
        println(a == listOf(1))
        println(listOf(1) == a)
        println(a == mutableListOf(1))
        println(a === a)
    }
    run { val a = mutableListOf(1); val p = a to 1; val r = Result.success(a); a.add(2); println("$p $r") }
    run { val a = mutableListOf(1); println("$a ${a.add(2)} $a"); println("" + a + a.add(3) + a) }
    run { val a = mutableListOf(1); var s = "a"; s += a; println(s); println(a.toString() + a.add(2)) }
    run { val a = mutableListOf(1); println(listOf(a, a).joinToString { a.add(0); "$it" }) }
    run { val a = mutableListOf(1, 2); var i = 0; a[i++] = i; println(a); a[--i] += 5; println(a) }
    run { var a = listOf(1, 2); for (n in a) a += n; println(a) }
    run {
        fun f(vararg n: Int) = n.size
        val a = arrayOf(1, 2)
        println(listOf(*a, 3, *a))
        println(f())
    }
    run {
        val f = { println(1) }
        val g = { println(2) }
        val a = mutableListOf(f, g)
        a -= f
        println(f in a)
        a.forEach { it() }
    }
    run { val a = mutableListOf(Error("a")); println(a.remove(Error("a"))); println(a.remove(a[0])) }
    run {
        val a = mutableListOf(1, 2, 3)
        attempt { a.forEachIndexed { i, _ -> if (i == 1) a.remove(3) } }
        println(a)
    }
    run { val a = mutableListOf(1, 2); attempt { for (n in a) for (m in a) print(n * m) } }
    run { val a = mutableListOf(1, 2, 3); attempt { for (n in a) { a.remove(n); break } }; println(a) }
    run {
        val a = mutableListOf(1, 2, 3)
        attempt { for (n in a) if (n == 1) { a.remove(2); a.remove(3) } }
        println(a)
    }
    run {
        val a = mutableListOf(1, 2)
        attempt { a.mapNotNull { a.remove(it); a.add(it) } }
        attempt { a.sumOf { a.add(0); it } }
    }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[1, 2, 3, 1]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[2, 3]"
// stdout: "Success(kotlin.Unit)"
// stdout: "[1, 3]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[1, 2]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[2, 3, 1]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[1, 2, 3]"
// stdout: "Success(kotlin.Unit)"
// stdout: "[1, 2, 3]"
// stdout: "Success(kotlin.Unit)"
// stdout: "[1, 2, 3]"
// stdout: "129Success(kotlin.Unit)"
// stdout: "[1, 2, 9]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[3, 4]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Success(kotlin.Unit)"
// stdout: "Success(kotlin.Unit)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Success(kotlin.Unit)"
// stdout: "Success(kotlin.Unit)"
// stdout: "[1, 2, 0, 1]"
// stdout: "[1, 2, 3]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[1, 2, 1, 2, 1, 2, 1, 2]"
// stdout: "[]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "[1]"
// stdout: "[1] [1] [1, 2] [1]"
// stdout: "[1]"
// stdout: "[1, 2]"
// stdout: "true"
// stdout: "[[1]]"
// stdout: "false"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// stdout: "true"
// stdout: "([1, 2], 1) Success([1, 2])"
// stdout: "[1] true [1, 2]"
// stdout: "[1, 2]true[1, 2, 3]"
// stdout: "a[1]"
// stdout: "[1]true"
// stdout: "[1, 0], [1, 0, 0]"
// stdout: "[1, 2]"
// stdout: "[6, 2]"
// stdout: "[1, 2, 1, 2]"
// stdout: "[1, 2, 3, 1, 2]"
// stdout: "0"
// stdout: "false"
// stdout: "2"
// stdout: "false"
// stdout: "true"
// stdout: "Success(kotlin.Unit)"
// stdout: "[1, 2]"
// stdout: "1224Success(kotlin.Unit)"
// stdout: "Success(kotlin.Unit)"
// stdout: "[2, 3]"
// stdout: "Success(kotlin.Unit)"
// stdout: "[1]"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "Failure(java.util.ConcurrentModificationException)"
// stdout: "end"
// exit: 0

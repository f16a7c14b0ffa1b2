// A lambda's last value is dropped where `Unit` is asked for, and only there. `Unit?` can be null.
import java.util.concurrent.atomic.*
import kotlin.time.Duration.Companion.hours
import kotlin.time.Duration.Companion.milliseconds
import kotlinx.coroutines.*

fun act(block: () -> Unit) = println(block())
fun maybe(block: () -> Unit?) = println(block())
fun <T> same(value: T) = value
fun <T> call(block: () -> T): T = block()
fun <T> both(first: T, second: () -> T) = second()
fun nothing(): Unit? = null
suspend fun pause(limit: Long) = withTimeoutOrNull(limit) { awaitCancellation() }

fun main() = runBlocking<Unit> {
    run { println(withTimeoutOrNull(1.milliseconds) { delay(1.hours) } ?: "late") }
    run { println(withTimeoutOrNull(1.hours) { yield() } ?: "late") }
    run { println(pause(1)) }
    run { val job: Job? = null; println(job?.cancel()); println(job?.cancel() ?: "none") }
    run { val s: String? = null; s?.let { println(it) } ?: println("absent") }
    run { val s: String? = "a"; s?.let { nothing() } ?: println("absent") }
    run { val s: String? = "a"; s?.let { if (it == "b") println(it) } ?: println("absent") }
    run { val s: String? = "a"; s?.let { if (it == "b") println(it) else null } ?: println("absent") }
    run { val s: String? = "a"; println(s?.run { var n = 0; n = 1 }) }
    run { act { 5 } }
    run { act { nothing() } }
    run { act { if (nothing() == null) 1 else 2 } }
    run { act { return@act } }
    run { maybe { null } }
    run { maybe { nothing() } }
    run { maybe { } }
    run { maybe { if (nothing() == null) return@maybe null; Unit } }
    run { println(call<Unit> { 5 }) }
    run { println(call<Unit?> { null }) }
    run { println(call<Any> { 5 }) }
    run { val u: Unit = call { 5 }; println(u) }
    run { val u: Unit? = call { nothing() }; println(u) }
    run { val u: Any = call { 5 }; println(u) }
    run { println(both(Unit) { 5 }) }
    run { println(async<Unit> { 5 }.await()) }
    run { val d: Deferred<Unit> = async { 5 }; println(d.await()) }
    run { val d: Deferred<Unit?> = async { nothing() }; println(d.await()) }
    run { val d: Job = async { 5 }; println((d as Deferred<*>).await()) }
    run { val all: List<Unit> = listOf(1, 2).map { it }; println(all) }
    run {
        fun f(): Result<Unit> = runCatching { 5 }
        println(f())
    }
    run {
        fun f(): Result<Unit> { return runCatching { 5 } }
        println(f())
    }
    run {
        fun f(): Result<Unit> = runCatching { 5 }.map { it }
        println(f())
    }
    run {
        fun f(): Unit = call { 5 }
        println(f())
    }
    run {
        fun f() = call { 5 }
        println(f())
    }
    run {
        fun f() { call { 5 } }
        println(f())
    }
    run { act { call { 5 }.also { println(it) } } }
    run { act { runCatching { 5 }.onSuccess { println(it) } } }
    run { act { same(5).let { println(it); it } } }
    run { var d: Deferred<Any>? = null; launch { d = async { 5 } }.join(); println(d?.await()) }
    run { launch { withTimeoutOrNull(1) { awaitCancellation() } ?: println("late") }.join() }
    run { launch { withTimeoutOrNull(1000) { nothing() } ?: println("null") }.join() }
    run { launch { call { nothing() } ?: println("null") }.join() }
    run { launch { "a".let { nothing() } ?: println("null") }.join() }
    run { launch { nothing()?.let { 1 } ?: call { null } ?: println("null") }.join() }
    run { act { runCatching { nothing() }.getOrNull() ?: println("null") } }
    run { act { listOf(nothing()).firstOrNull() ?: println("null") } }
    run { println(call { if (nothing() == null) 5 }) }
    run { println(call { when { nothing() == null -> 5 } }) }
    run { println(call { when (1) { 1 -> 5 } }) }
    run { println(call { when (nothing() == null) { true -> 5; false -> 6 } }) }
    run { println(call { if (nothing() != null) 4 else if (nothing() == null) 5 }) }
    run { println(call { if (nothing() == null) { if (nothing() == null) 5 } else 6 }) }
    run { println(call { if (nothing() == null) 5 else { if (nothing() == null) 6 } }) }
    run { println(call { try { 5 } finally { 6 } }) }
    run { println(call { try { 5 } catch (e: Exception) { } }) }
    run { println(call { for (i in 1..2) i }) }
    run { println(call { val a = 5 }) }
    run { println(call { var a = 5; a++ }) }
    run { println(call { var a = 5; a += 1 }) }
    run { println(call { val l = mutableListOf(1); l[0] = 2 }) }
    run { println(call { val l = mutableListOf(1); l += 2 }) }
    run { println(call { if (nothing() != null) return@call; 5 }) }
    run { println(call { if (nothing() != null) return@call Unit; 5 }) }
    run { println(call { if (nothing() != null) return@call null; println(1) }) }
    run { println(call { if (nothing() == null) return@call null; println(1) }) }
    run { val f = { 5 }; val g: () -> Any = f; println(g()) }
    run { val f: () -> Unit = { 5 }; println(f()) }
    run { val f: (() -> Unit)? = null; println(f?.invoke()) }
    run { val f: suspend () -> Unit = { 5 }; println(f()) }
    run { val all = listOf<() -> Unit>({ 5 }); println(all[0]()) }
    run { val all: List<() -> Unit> = listOf({ 5 }); println(all[0]()) }
    run { val all = listOf({ println(1) }, { 5 }); println(all[1]()) }
    run { val all = mutableListOf<() -> Unit>(); all.add { 5 }; all += { 6 }; println(all.map { it() }) }
    run { val f = if (nothing() != null) { { println(1) } } else { { 5 } }; println(f()) }
    run { println(listOf(1, 2).map { if (it == 1) println(it) else null }) }
    run { println(listOf(1, 2).mapNotNull { if (it == 1) Unit else null }) }
    run { println(runCatching { println(1) }.getOrElse { 5 }) }
    run { println(runCatching { check(false) }.getOrElse { 5 }) }
    run { println(runCatching { check(false) }.getOrDefault(5)) }
    run { println(runCatching { check(false) }.recover { 5 }) }
    run { println(runCatching { check(false) }.fold({ println(it) }, { 5 })) }
    run { println(runCatching { check(false) }.getOrElse { null }) }
    run { println(listOf(1).fold(Unit) { _, n -> n }) }
    run { println(Unit.takeIf { false } ?: "none") }
    run { println(nothing() == Unit); println(nothing() is Unit); println(nothing().toString()) }
    run { println(CompletableDeferred<Unit?>().apply { complete(null) }.await()) }
    run { val r = try { nothing() } catch (e: Exception) { Unit }; println(r) }
    run { val r = if (nothing() == null) null else println(1); println(r) }
    run { var r: Unit? = Unit; r = nothing(); println(r) }
    run { println(withContext(Dispatchers.Unconfined) { nothing() }) }
    run { println(coroutineScope { launch { } ; nothing() }) }
    run { println(listOf(1).forEach { it }); println(repeat(1) { it }) }
    run { act { call { 5.also { println(it) } } } }
    run {
        val box = AtomicReference<Any>(0)
        fun <T> keep(block: () -> T): T = block().also { box.set(it!!) }
        act { keep { 5 } }
        println(box.get())
    }
    run {
        val box = AtomicReference<Any>(0)
        fun <T> keep(block: () -> T): T = block().also { box.set(it!!) }
        act { if (nothing() == null) keep { 5 } }
        println(box.get())
    }
    run {
        val box = AtomicReference<Any>(0)
        fun <T> keep(block: () -> T): T = block().also { box.set(it!!) }
        act { if (nothing() == null) keep { 5 } else keep { 6 } }
        println(box.get())
    }
    run {
        val box = AtomicReference<Any>(0)
        fun <T> keep(block: () -> T): T = block().also { box.set(it!!) }
        act { try { keep { 5 } } finally { } }
        println(box.get())
    }
    run {
        val box = AtomicReference<Any>(0)
        fun <T> keep(block: () -> T): T = block().also { box.set(it!!) }
        for (i in 1..1) keep { 5 }
        println(box.get())
    }
    run {
        val box = AtomicReference<Any>(0)
        fun <T> keep(block: () -> T): T = block().also { box.set(it!!) }
        repeat(1) { keep { 5 } }
        println(box.get())
    }
    run {
        fun <T> retry(block: () -> T?): T = block() ?: error("null")
        act { println(runCatching { act { retry { nothing() } } }) }
    }
    run {
        fun <T> logged(block: () -> T): T = block().also { println(it) }
        act { nothing() ?: logged { 5 } }
    }
    run {
        fun <T> logged(block: () -> T): T = block().also { println(it) }
        act { "a".let { logged { 5 } } }
    }
    run {
        fun <T> logged(block: () -> T): T = block().also { println(it) }
        val s: String? = "a"
        act { s?.let { logged { 5 } } }
    }
    run {
        fun <T> logged(block: () -> T): T? = block().also { println(it) }
        act { logged { 5 } }
    }
    run {
        fun <T> logged(block: () -> T): T = block().also { println(it) }
        act { when (1) { 1 -> logged { 5 } } }
    }
    run {
        fun <T> logged(block: () -> T): T = block().also { println(it) }
        act { if (nothing() == null) logged { 5 } else 6 }
    }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "late"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "null"
// stdout: "none"
// stdout: "absent"
// stdout: "absent"
// stdout: "absent"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "5"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "5"
// stdout: "[kotlin.Unit, kotlin.Unit]"
// stdout: "Success(kotlin.Unit)"
// stdout: "Success(kotlin.Unit)"
// stdout: "Success(kotlin.Unit)"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "late"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "5"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "1"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "[kotlin.Unit, kotlin.Unit]"
// stdout: "5"
// stdout: "1"
// stdout: "[kotlin.Unit, null]"
// stdout: "[kotlin.Unit]"
// stdout: "1"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "5"
// stdout: "Success(5)"
// stdout: "5"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "none"
// stdout: "false"
// stdout: "false"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "null"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "Failure(java.lang.IllegalStateException: null)"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "5"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "kotlin.Unit"
// stdout: "end"
// exit: 0

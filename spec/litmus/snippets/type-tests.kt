// Which types each kind of value has.
import kotlinx.coroutines.*

fun types(value: Any?) = listOf(
    "null" to (value == null),
    "Unit" to (value is Unit),
    "Boolean" to (value is Boolean),
    "Int" to (value is Int),
    "Long" to (value is Long),
    "String" to (value is String),
    "Throwable" to (value is Throwable),
    "List" to (value is List<*>),
    "Pair" to (value is Pair<*, *>),
    "Job" to (value is Job),
    "CompletableJob" to (value is CompletableJob),
    "Deferred" to (value is Deferred<*>),
    "CompletableDeferred" to (value is CompletableDeferred<*>),
    "CoroutineScope" to (value is CoroutineScope),
).filter { it.second }.map { it.first }

fun main() = runBlocking {
    println(listOf(null, Unit, true, 1, 1L, "1", Error(), listOf(1), mutableListOf(1), 1 to 2, 1..2).map { types(it) })
    println(listOf(Job(), SupervisorJob(), CompletableDeferred<Int>(), async { }, launch { }, this).map { types(it) })
    println(listOf(NonCancellable, CoroutineName("a"), Dispatchers.IO, Job() + CoroutineName("a"), GlobalScope).map { types(it) })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[[null], [Unit], [Boolean], [Int], [Long], [String], [Throwable], [List], [List], [Pair], []]"
// stdout: "[[Job, CompletableJob], [Job, CompletableJob], [Job, Deferred, CompletableDeferred], [Job, Deferred, CoroutineScope], [Job, CoroutineScope], [Job, CoroutineScope]]"
// stdout: "[[Job], [], [], [], [CoroutineScope]]"
// exit: 0

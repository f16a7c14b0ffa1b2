// A handler counts only on a root, or directly under a supervisor.
import kotlinx.coroutines.*

fun handler(name: String) = CoroutineExceptionHandler { _, e -> println("$name handles ${e.message}") }

typealias Body = suspend CoroutineScope.() -> Unit

fun main() = runBlocking {
    val cases: List<Pair<String, Body>> = listOf(
        Pair<String, Body>("child") { launch(handler("child")) { error("a") } },
        Pair<String, Body>("supervised") { supervisorScope { launch(handler("supervised")) { error("b") } } },
        Pair<String, Body>("async") { supervisorScope { async(handler("async")) { error("c") } } },
    )
    for ((name, body) in cases) {
        println("- $name")
        CoroutineScope(handler("root")).launch { body() }.join()
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "- child"
// stdout: "root handles a"
// stdout: "- supervised"
// stdout: "supervised handles b"
// stdout: "- async"
// exit: 0

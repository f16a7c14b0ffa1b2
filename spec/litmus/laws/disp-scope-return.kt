// DISP-3: a scope returns in place if its body ends last, and through the queue if a child does.
package laws.disp_scope_return

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val outer = CoroutineScope(coroutineContext)
    coroutineScope {
        yield()
        outer.launch { println("queued by the body") }
    }
    println("body ended last")
    coroutineScope {
        launch { outer.launch { println("queued by the child") } }
    }
    println("child ended last")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body ended last"
// stdout: "queued by the body"
// stdout: "queued by the child"
// stdout: "child ended last"
// exit: 0

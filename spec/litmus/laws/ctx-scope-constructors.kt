// CTX-3: CoroutineScope adds a Job only if there is none, and GlobalScope passes nothing on.
package laws.ctx_scope_constructors

import kotlinx.coroutines.*

fun main() = runBlocking<Unit>(CoroutineName("main")) {
    println("adds a job ${CoroutineScope(CoroutineName("x")).coroutineContext[Job] != null}")
    println("keeps a job ${CoroutineScope(coroutineContext).coroutineContext.job == coroutineContext.job}")
    println("global job ${GlobalScope.coroutineContext[Job]}")
    val main = coroutineContext.job
    GlobalScope.launch {
        println("name ${coroutineContext[CoroutineName]}, main's children ${main.children.count()}")
    }.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "adds a job true"
// stdout: "keeps a job true"
// stdout: "global job null"
// stdout: "name null, main's children 0"
// exit: 0

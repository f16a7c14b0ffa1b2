// Waiting for a scope's children, then cancelling those that are left.
import kotlinx.coroutines.*

fun main() = runBlocking {
    val owner = SupervisorJob()
    val scope = CoroutineScope(coroutineContext + owner)
    for (time in 100L..100L) scope.launch { delay(time); println("flushed") }
    for (n in 9 downTo 5 step 3) scope.launch { try { delay(n * 100L) } finally { println("dropped $n") } }
    val drained = withTimeoutOrNull(300) { owner.children.forEach { it.join() } } != null
    println("drained=$drained, left=${owner.children.count()}, busy=${owner.children.any { it.isActive }}")
    owner.cancelChildren()
    owner.children.toList().joinAll()
    println("${owner.isActive} ${owner.children.none()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "flushed"
// stdout: "drained=false, left=2, busy=true"
// stdout: "dropped 9"
// stdout: "dropped 6"
// stdout: "true true"
// exit: 0

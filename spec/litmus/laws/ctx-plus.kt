// CTX-1: contexts are maps in which the right side wins; grouping and order do not affect equality.
package laws.ctx_plus

import kotlinx.coroutines.*

fun main() {
    val a = CoroutineName("a")
    val b = CoroutineName("b")
    val job = Job()
    println("right wins ${(a + job + b)[CoroutineName]}")
    println("associative ${(a + job) + b == a + (job + b)}")
    println("order ignored ${a + job == job + a}")
    println("values matter ${a + job == b + job}")
    println("empty is neutral ${GlobalScope.coroutineContext + a == a}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "right wins CoroutineName(b)"
// stdout: "associative true"
// stdout: "order ignored true"
// stdout: "values matter false"
// stdout: "empty is neutral true"
// exit: 0

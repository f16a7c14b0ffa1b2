// A failed launch in GlobalScope is reported, and a failed async is kept for await.
import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking {
    GlobalScope.launch { throw IndexOutOfBoundsException() }.join()
    val deferred = GlobalScope.async { throw UnsupportedOperationException(IOException("inner")) }
    deferred.join()
    println(runCatching { deferred.await() })
    GlobalScope.launch { TODO("later") }.join()
    GlobalScope.launch { checkNotNull(coroutineContext[CoroutineName]) }.join()
    GlobalScope.launch { println(1 / coroutineContext.job.children.count()) }.join()
    GlobalScope.launch { coroutineContext[CoroutineName]!!.name }.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Failure(java.lang.UnsupportedOperationException: java.io.IOException: inner)"
// uncaught: "java.lang.IndexOutOfBoundsException"
// uncaught: "kotlin.NotImplementedError: An operation is not implemented: later"
// uncaught: "java.lang.IllegalStateException: Required value was null."
// uncaught: "java.lang.ArithmeticException: / by zero"
// uncaught: "java.lang.NullPointerException"
// exit: 0

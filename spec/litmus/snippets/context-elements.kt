// A program's own elements and keys, among the library's.
import kotlinx.coroutines.*
import kotlin.coroutines.*

data class User(val name: String) : AbstractCoroutineContextElement(User) {
    companion object Key : CoroutineContext.Key<User>
}

class Trace(val id: Int) : CoroutineContext.Element {
    override val key: CoroutineContext.Key<*> get() = Trace
    override fun toString() = "Trace $id"
    companion object : CoroutineContext.Key<Trace>
}

suspend fun who() = "${currentCoroutineContext()[User]?.name} ${currentCoroutineContext()[Trace]?.id}"

fun main() = runBlocking<Unit>(User("root")) {
    println(who())
    val trace = Trace(1)
    withContext(trace + User("ann")) {
        launch(Trace(2)) { println(who()) }.join()
        println(async(Dispatchers.Default) { who() }.await())
        println(coroutineContext[Trace] === trace)
    }
    val all = Dispatchers.IO + trace + CoroutineName("n") + User("bob") + Trace(3)
    println(all)
    println(all.minusKey(User).fold("") { text, element -> "$text/$element ${element.key == Trace}" })
    println("${trace[User.Key]} ${trace[Trace]} ${trace.minusKey(Trace)} ${EmptyCoroutineContext + trace}")
    println("${CoroutineName("n").key == CoroutineName} ${all is CoroutineContext.Element} ${(Job() as Any) is CoroutineContext.Element}")
    CoroutineScope(trace).launch { println(who()) }.join()
    (this + trace).launch { println(who()) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "root null"
// stdout: "ann 2"
// stdout: "ann 1"
// stdout: "true"
// stdout: "[CoroutineName(n), User(name=bob), Trace 3, Dispatchers.IO]"
// stdout: "/CoroutineName(n) false/Trace 3 true/Dispatchers.IO false"
// stdout: "null Trace 1 EmptyCoroutineContext Trace 1"
// stdout: "true false true"
// stdout: "null 1"
// stdout: "root 1"
// exit: 0

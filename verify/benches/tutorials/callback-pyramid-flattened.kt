import kotlin.concurrent.thread
import kotlin.coroutines.*

fun step(input: String, action: String, done: (String) -> Unit) {
    thread { Thread.sleep(100); done("$input > $action") }
}

suspend fun awaitStep(input: String, action: String) =
    suspendCoroutine<String> { c -> step(input, action, c::resume) }

suspend fun main() {
    step("beans", "roast") { a ->
        step(a, "grind") { b ->
            step(b, "brew") { c -> println("Callbacks: $c") }
        }
    }
    Thread.sleep(500)

    val a = awaitStep("beans", "roast")
    val b = awaitStep(a, "grind")
    println("Suspending: ${awaitStep(b, "brew")}")
}

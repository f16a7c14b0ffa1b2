import kotlinx.coroutines.*

val tenant = ThreadLocal<String>()

fun main() = runBlocking {
    tenant.set("acme")
    launch(Dispatchers.Default) {
        println("Without the element: ${tenant.get()}")
    }.join()
    launch(Dispatchers.Default + tenant.asContextElement()) {
        delay(50)
        println("With the element: ${tenant.get()}")
        withContext(tenant.asContextElement("globex")) {
            println("Overridden: ${tenant.get()}")
        }
    }.join()
    println("Back in main: ${tenant.get()}")
}

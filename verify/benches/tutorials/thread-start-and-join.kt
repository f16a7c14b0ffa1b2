import kotlin.concurrent.thread

fun main() {
    val kettle = thread(name = "kettle") {
        Thread.sleep(500)
        println("${Thread.currentThread().name}: water boiled")
    }
    val toaster = thread(start = false, name = "toaster") {
        Thread.sleep(300)
        println("${Thread.currentThread().name}: toast ready")
    }
    toaster.start()
    kettle.join()
    toaster.join()
    println("Breakfast!")
}

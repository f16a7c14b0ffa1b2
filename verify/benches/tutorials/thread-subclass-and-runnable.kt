class Swimmer(private val lane: Int) : Thread("lane-$lane") {
    override fun run() {
        for (lap in 1..3) {
            sleep(70L * lane)
            println("$name finished lap $lap")
        }
    }
}

class Commentator : Runnable {
    override fun run() = println("And they're off!")
}

fun main() {
    val all = listOf(Thread(Commentator()), Swimmer(1), Swimmer(2))
    println(all.map { it.state })
    all.forEach(Thread::start)
    all.forEach { it.join() }
    println(all.map { it.state })
}

import java.util.Timer
import java.util.TimerTask
import kotlin.concurrent.schedule

fun main() {
    val timer = Timer("oven")
    timer.scheduleAtFixedRate(object : TimerTask() {
        var degrees = 100
        override fun run() {
            degrees += 20
            println("Oven at $degrees")
        }
    }, 0L, 200L)
    timer.schedule(900L) {
        println("Ding!")
        timer.cancel()
    }
}

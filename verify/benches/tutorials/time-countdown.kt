import kotlinx.coroutines.delay
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds

suspend fun main() {
    var remaining = 5.seconds
    while (remaining > Duration.ZERO) {
        remaining.toComponents { minutes, secs, _ ->
            println("%02d:%02d".format(minutes, secs))
        }
        delay(1.seconds)
        remaining -= 1.seconds
    }
    println("Tea is ready")
}

// Each unit of a duration's text, its sign, and arithmetic.
import kotlinx.coroutines.*
import kotlin.time.Duration
import kotlin.time.Duration.Companion.days
import kotlin.time.Duration.Companion.hours
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.minutes
import kotlin.time.Duration.Companion.seconds

fun main() {
    val millis = listOf(1, 999, 1000, 1001, 1050, 59_999, 60_000, 60_001, 60_500, 3_600_000, 3_600_020, 86_399_999, 86_400_000)
    println(millis.map { it.milliseconds })
    println(listOf(3.days, 49.hours, 1.days + 5.minutes, 2.days + 3.seconds, 25.hours + 61.minutes, 400.days - 1.milliseconds))
    println(listOf(-(5.milliseconds), -(2.hours), 1.seconds - 2.minutes, 3.seconds * -1, Duration.INFINITE, 1.minutes - 60.seconds))
    println("${Duration.INFINITE.inWholeSeconds} ${1999.milliseconds.inWholeSeconds} ${(-(2.days)).inWholeMilliseconds}")
    println("${1.days == 24.hours} ${1.days > 24.hours} ${1.days >= 24.hours} ${Duration.INFINITE > 1.days} ${maxOf(1.minutes, 61.seconds)}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[1ms, 999ms, 1s, 1.001s, 1.05s, 59.999s, 1m, 1m 0.001s, 1m 0.5s, 1h, 1h 0m 0.02s, 23h 59m 59.999s, 1d]"
// stdout: "[3d, 2d 1h, 1d 0h 5m, 2d 0h 0m 3s, 1d 2h 1m, 399d 23h 59m 59.999s]"
// stdout: "[-5ms, -2h, -(1m 59s), -3s, Infinity, 0s]"
// stdout: "9223372036854775807 1 -172800000"
// stdout: "true false true true 1m 1s"
// exit: 0

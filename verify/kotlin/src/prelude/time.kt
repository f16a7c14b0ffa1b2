// Durations, which are whole milliseconds here, and measuring time.

external interface Duration : Comparable<Duration> {
    val inWholeMilliseconds: Long get() = `Primitive::ToLong`
    val inWholeSeconds: Long get() = inWhole(1_000)
    val inWholeMinutes: Long get() = inWhole(60_000)
    val inWholeHours: Long get() = inWhole(3_600_000)
    val inWholeDays: Long get() = inWhole(86_400_000)
    val inWholeMicroseconds: Long get() = inFractions(1_000)
    val inWholeNanoseconds: Long get() = inFractions(1_000_000)
    private fun inWhole(millis: Long): Long = if (isInfinite()) Long.MAX_VALUE else inWholeMilliseconds / millis
    private fun inFractions(each: Long): Long =
        if (inWholeMilliseconds > Long.MAX_VALUE / each) Long.MAX_VALUE else if (inWholeMilliseconds < Long.MIN_VALUE / each) Long.MIN_VALUE else inWholeMilliseconds * each
    fun isInfinite(): Boolean = this == Duration.INFINITE
    fun isFinite(): Boolean = !isInfinite()
    fun isPositive(): Boolean = inWholeMilliseconds > 0
    fun isNegative(): Boolean = inWholeMilliseconds < 0
    fun plus(other: Duration): Duration = `Primitive::Add`
    fun minus(other: Duration): Duration = `Primitive::Subtract`
    fun times(scale: Int): Duration = `Primitive::Multiply`
    fun times(scale: Double): Duration = (inWholeMilliseconds * scale).milliseconds
    fun div(scale: Number): Duration = (inWholeMilliseconds / scale.toDouble()).milliseconds
    fun div(other: Duration): Double = (this * 1).inWholeMilliseconds.toDouble() / (other * 1).inWholeMilliseconds
    inline fun <T> toComponents(action: (Long, Int, Int) -> T): T = action((this * 1).inWholeMinutes, (inWholeSeconds % 60).toInt(), nanos())
    inline fun <T> toComponents(action: (Long, Int, Int, Int) -> T): T =
        action((this * 1).inWholeHours, (inWholeMinutes % 60).toInt(), (inWholeSeconds % 60).toInt(), nanos())
    private fun nanos(): Int = (inWholeMilliseconds % 1_000).toInt() * 1_000_000
    companion object {
        val ZERO: Duration get() = 0.milliseconds
        val INFINITE: Duration get() = `Value::Duration(i64::MAX)`
    }
}
fun Int.times(duration: Duration): Duration = duration * this
val Number.nanoseconds: Duration get() = `in fractions`(1_000_000)
val Number.microseconds: Duration get() = `in fractions`(1_000)
private fun Number.`in fractions`(each: Int): Duration = if (toDouble() % each == 0.0) (toLong() / each).milliseconds else 0.5.milliseconds
val Number.milliseconds: Duration get() = `Primitive::ToDuration`(this, 1)
val Number.seconds: Duration get() = `Primitive::ToDuration`(this, 1_000)
val Number.minutes: Duration get() = `Primitive::ToDuration`(this, 60_000)
val Number.hours: Duration get() = `Primitive::ToDuration`(this, 3_600_000)
val Number.days: Duration get() = `Primitive::ToDuration`(this, 86_400_000)

enum class DurationUnit { NANOSECONDS, MICROSECONDS, MILLISECONDS, SECONDS, MINUTES, HOURS, DAYS }
@Called fun Number.toDuration(unit: DurationUnit): Duration = when (unit) {
    DurationUnit.NANOSECONDS -> nanoseconds
    DurationUnit.MICROSECONDS -> microseconds
    DurationUnit.MILLISECONDS -> milliseconds
    DurationUnit.SECONDS -> seconds
    DurationUnit.MINUTES -> minutes
    DurationUnit.HOURS -> hours
    else -> days
}

inline fun measureTimeMillis(block: () -> Unit): Long {
    val start = System.currentTimeMillis()
    block()
    return System.currentTimeMillis() - start
}
inline fun measureNanoTime(block: () -> Unit): Long = measureTimeMillis { block() } * 1_000_000
inline fun measureTime(block: () -> Unit): Duration = measureTimeMillis { block() }.milliseconds
data class TimedValue<T>(val value: T, val duration: Duration)
inline fun <T> measureTimedValue(block: () -> T): TimedValue<T> {
    val start = TimeSource.Monotonic.markNow()
    return TimedValue<T>(block(), start.elapsedNow())
}

value class TimeMark internal constructor(private val millis: Long) : Comparable<TimeMark> {
    fun elapsedNow(): Duration = (System.currentTimeMillis() - millis).milliseconds
    fun hasPassedNow(): Boolean = !hasNotPassedNow()
    fun hasNotPassedNow(): Boolean = elapsedNow().isNegative()
    operator fun plus(duration: Duration): TimeMark = TimeMark((millis.milliseconds + duration).inWholeMilliseconds)
    operator fun minus(duration: Duration): TimeMark = plus(-duration)
    operator fun minus(other: TimeMark): Duration = (millis - other.millis).milliseconds
    override fun compareTo(other: TimeMark): Int = millis.compareTo(other.millis)
    override fun toString(): String = `Primitive::Refuse`("the text of a time mark is not supported")
}
object TimeSource {
    object Monotonic {
        fun markNow(): TimeMark = TimeMark(System.currentTimeMillis())
    }
}

// Numbers, `Char`, and comparing.

external interface Number {
    fun toInt(): Int = `Primitive::ToInt`
    fun toLong(): Long = `Primitive::ToLong`
    fun toDouble(): Double = `Primitive::ToDouble`
}
external interface Int : Number, Comparable<Int> {
    fun plus(other: Int): Int = `Primitive::Add`
    fun minus(other: Int): Int = `Primitive::Subtract`
    fun times(other: Int): Int = `Primitive::Multiply`
    fun div(other: Int): Int = `Primitive::Divide`
    fun rem(other: Int): Int = `Primitive::Remainder`
    fun plus(other: Long): Long = `Primitive::Add`
    fun minus(other: Long): Long = `Primitive::Subtract`
    fun times(other: Long): Long = `Primitive::Multiply`
    fun div(other: Long): Long = `Primitive::Divide`
    fun rem(other: Long): Long = `Primitive::Remainder`
    fun plus(other: Double): Double = `Primitive::Add`
    fun minus(other: Double): Double = `Primitive::Subtract`
    fun times(other: Double): Double = `Primitive::Multiply`
    fun div(other: Double): Double = `Primitive::Divide`
    fun rem(other: Double): Double = `Primitive::Remainder`
    fun and(other: Int): Int = `Primitive::And`
    fun or(other: Int): Int = `Primitive::Or`
    fun xor(other: Int): Int = `Primitive::Xor`
    fun shl(bitCount: Int): Int = `Primitive::ShiftLeft`
    fun shr(bitCount: Int): Int = `Primitive::ShiftRight`
    fun ushr(bitCount: Int): Int = `Primitive::UnsignedShiftRight`
    fun inv(): Int = xor(-1)
    fun inc(): Int = this + 1
    fun dec(): Int = this - 1
    fun unaryMinus(): Int = -this
    fun toChar(): Char = `Primitive::ToChar`
    companion object {
        val MAX_VALUE: Int get() = 2147483647
        val MIN_VALUE: Int get() = -2147483648
    }
}
external interface Long : Number, Comparable<Long> {
    fun plus(other: Double): Double = `Primitive::Add`
    fun minus(other: Double): Double = `Primitive::Subtract`
    fun times(other: Double): Double = `Primitive::Multiply`
    fun div(other: Double): Double = `Primitive::Divide`
    fun rem(other: Double): Double = `Primitive::Remainder`
    fun plus(other: Number): Long = `Primitive::Add`
    fun minus(other: Number): Long = `Primitive::Subtract`
    fun times(other: Number): Long = `Primitive::Multiply`
    fun div(other: Number): Long = `Primitive::Divide`
    fun rem(other: Number): Long = `Primitive::Remainder`
    fun and(other: Long): Long = `Primitive::And`
    fun or(other: Long): Long = `Primitive::Or`
    fun xor(other: Long): Long = `Primitive::Xor`
    fun shl(bitCount: Int): Long = `Primitive::ShiftLeft`
    fun shr(bitCount: Int): Long = `Primitive::ShiftRight`
    fun ushr(bitCount: Int): Long = `Primitive::UnsignedShiftRight`
    fun inv(): Long = xor(-1)
    fun inc(): Long = this + 1
    fun dec(): Long = this - 1
    fun unaryMinus(): Long = -this
    companion object {
        val MAX_VALUE: Long get() = 9223372036854775807L
        val MIN_VALUE: Long get() = -9223372036854775807L - 1
    }
}
external interface Double : Number, Comparable<Double> {
    fun plus(other: Number): Double = `Primitive::Add`
    fun minus(other: Number): Double = `Primitive::Subtract`
    fun times(other: Number): Double = `Primitive::Multiply`
    fun div(other: Number): Double = `Primitive::Divide`
    fun rem(other: Number): Double = `Primitive::Remainder`
    companion object {
        val MAX_VALUE: Double get() = 1.7976931348623157E308
        val MIN_VALUE: Double get() = 4.9E-324
        val POSITIVE_INFINITY: Double get() = 1.0 / 0
        val NEGATIVE_INFINITY: Double get() = -1.0 / 0
        val NaN: Double get() = 0.0 / 0
    }
}
internal fun `are equal doubles`(a: Double, b: Double): Boolean = a <= b && a >= b
fun Double.isNaN(): Boolean = !(this <= this)
fun Double.isInfinite(): Boolean = abs(this) > Double.MAX_VALUE
fun Double.isFinite(): Boolean = abs(this) <= Double.MAX_VALUE

fun Int.mod(other: Int): Int = (this % other).let { if (it != 0 && (it < 0) != (other < 0)) it + other else it }
fun Long.mod(other: Int): Int = mod(other.toLong()).toInt()
fun Long.mod(other: Long): Long = (this % other).let { if (it != 0L && (it < 0) != (other < 0)) it + other else it }
fun Int.floorDiv(other: Int): Int = this / other - if (mod(other) == this % other) 0 else 1
fun abs(x: Double): Double = if (x <= 0.0) 0.0 - x else x
fun <T : Number> abs(n: T): T = if (n < 0) -n else n
val <T : Number> T.absoluteValue: T get() = abs(this)
val PI: Double get() = 3.141592653589793
fun sqrt(x: Double): Double = `Primitive::SquareRoot`
fun floor(x: Double): Double = `Primitive::Floor`
fun ceil(x: Double): Double = -floor(-x)
// Half way, it goes to the even neighbour. At 2^52 a Double has no fraction, so adding that rounds so.
fun round(x: Double): Double = when {
    !(abs(x) > 0.0 && abs(x) < 4503599627370496.0) -> x
    x > 0.0 -> x + 4503599627370496.0 - 4503599627370496.0
    else -> -(4503599627370496.0 - x - 4503599627370496.0)
}
fun Double.pow(x: Number): Double = `Primitive::Power`
fun Double.roundToLong(): Long {
    require(!isNaN()) { "Cannot round NaN value." }
    return Math.round(this)
}
fun Double.roundToInt(): Int = roundToLong().coerceIn(Int.MIN_VALUE.toLong(), Int.MAX_VALUE.toLong()).toInt()
external object Math {
    val PI: Double get() = kotlin.PI
    fun sqrt(a: Double): Double = `Primitive::SquareRoot`
    fun floor(a: Double): Double = `Primitive::Floor`
    fun ceil(a: Double): Double = kotlin.ceil(a)
    fun pow(a: Double, b: Double): Double = `Primitive::Power`
    fun round(a: Double): Long = floor(a).let { if (a - it >= 0.5) it + 1 else it }.toLong()
    fun <T : Number> abs(a: T): T = kotlin.abs(a)
    fun <T : Number> min(a: T, b: T): T = minOf(a, b)
    fun <T : Number> max(a: T, b: T): T = maxOf(a, b)
    fun random(): Double = Random.nextDouble()
}

// For operands whose type is not known.
internal fun `compare any`(a: Any?, b: Any?): Int {
    val comparable: Comparable<Any?> = a
    return comparable.compareTo(b)
}
fun <T> minOf(a: T, b: T): T = if (`compare any`(a, b) <= 0) a else b
fun <T> maxOf(a: T, b: T): T = if (`compare any`(a, b) >= 0) a else b
fun <T> minOf(a: T, b: T, c: T): T = minOf(a, minOf(b, c))
fun <T> maxOf(a: T, b: T, c: T): T = maxOf(a, maxOf(b, c))
fun <T : Number> min(a: T, b: T): T = minOf(a, b)
fun <T : Number> max(a: T, b: T): T = maxOf(a, b)
fun <T> T.coerceAtMost(maximumValue: T): T = if (this > maximumValue) maximumValue else this
fun <T> T.coerceAtLeast(minimumValue: T): T = if (this < minimumValue) minimumValue else this
fun <T> T.coerceIn(minimumValue: T, maximumValue: T): T {
    require(!(minimumValue > maximumValue)) { "Cannot coerce value to an empty range: maximum $maximumValue is less than minimum $minimumValue." }
    return coerceAtLeast(minimumValue).coerceAtMost(maximumValue)
}

fun interface Comparator<in T> {
    fun compare(a: T, b: T): Int
}
fun compareValues(a: Any?, b: Any?): Int = if (a == null) (if (b == null) 0 else -1) else if (b == null) 1 else `compare any`(a, b)
fun <T> compareValuesBy(a: T, b: T, vararg selectors: (T) -> Any?): Int {
    for (selector in selectors) compareValues(selector(a), selector(b)).let { if (it != 0) return it }
    return 0
}
fun <T> naturalOrder(): Comparator<T> = Comparator<T> { a, b -> `compare any`(a, b) }
fun <T> reverseOrder(): Comparator<T> = naturalOrder<T>().reversed()
fun <T> compareBy(selector: (T) -> Any?): Comparator<T> = Comparator<T> { a, b -> compareValues(selector(a), selector(b)) }
fun <T> compareBy(vararg selectors: (T) -> Any?): Comparator<T> = Comparator<T> { a, b -> compareValuesBy<T>(a, b, *selectors) }
fun <T> compareByDescending(selector: (T) -> Any?): Comparator<T> = compareBy<T>(selector).reversed()
fun <T> Comparator<T>.reversed(): Comparator<T> = Comparator<T> { a, b -> compare(b, a) }
fun <T> Comparator<T>.then(comparator: Comparator<T>): Comparator<T> =
    Comparator<T> { a, b -> compare(a, b).let { if (it != 0) it else comparator.compare(a, b) } }
fun <T> Comparator<T>.thenBy(selector: (T) -> Any?): Comparator<T> = then(compareBy<T>(selector))
fun <T> Comparator<T>.thenByDescending(selector: (T) -> Any?): Comparator<T> = then(compareByDescending<T>(selector))

external interface Char : Comparable<Char> {
    override fun compareTo(other: Char): Int = code.compareTo(other.code)
    fun plus(other: Int): Char = `Primitive::Add`
    fun minus(other: Int): Char = `Primitive::Subtract`
    fun minus(other: Char): Int = code - other.code
}
val Char.code: Int get() = `Primitive::ToInt`
fun Char(code: Int): Char = if (code in 0..0xFFFF) code.toChar() else throw IllegalArgumentException("Invalid Char code: $code")
fun Char.plus(other: String): String = "$this$other"
// Beyond these letters, a character's kind depends on the JVM's version of Unicode.
private fun Char.checkKnown() {
    if (code > 0x17F && code !in 0x400..0x45F) `Primitive::Refuse`("the kind of a character that is not Latin or Cyrillic is not supported")
}
fun Char.isDigit(): Boolean { checkKnown(); return this >= '0' && this <= '9' }
fun Char.isUpperCase(): Boolean { checkKnown(); return lowercase() != "$this" }
fun Char.isLowerCase(): Boolean { checkKnown(); return uppercase() != "$this" || this in "ªºĸ" }
fun Char.isLetter(): Boolean = isUpperCase() || isLowerCase()
fun Char.isLetterOrDigit(): Boolean = isDigit() || isLetter()
fun Char.isWhitespace(): Boolean =
    code in 9..13 || code in 28..32 || code in 0x2000..0x200A || code in listOf(0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
fun Char.uppercase(): String = "$this".uppercase()
fun Char.lowercase(): String = "$this".lowercase()
fun Char.titlecase(): String { checkKnown(); return if (this == 'ß') "Ss" else uppercase() }
fun Char.uppercaseChar(): Char { checkKnown(); return uppercase().let { if (it.length == 1) it[0] else this } }
fun Char.lowercaseChar(): Char { checkKnown(); return lowercase()[0] }
fun Char.digitToInt(): Int = if (isDigit()) this - '0' else throw IllegalArgumentException("Char $this is not a decimal digit")

// Double, Char, formatting, the functions of strings, durations and seeded random numbers.
import kotlin.math.*
import kotlin.random.Random
import kotlin.time.*
import kotlin.time.Duration.Companion.seconds

fun show(vararg values: Any?) = println(values.joinToString(" | "))
fun fails(block: () -> Any?) = runCatching(block).exceptionOrNull().toString()

fun main() {
    val nan = 0.0 / 0
    show(0.1 + 0.2, 1e7, 9999999.0, 1.0E-3, 1e-4, -0.0, 1 / 0.0, nan == nan, 0.0 == -0.0, 7 / 2.0, 7L % 2.5, Double.MIN_VALUE, 1e21, .5)
    show(2.9.toInt(), 1e20.toInt(), (-2.5).roundToInt(), round(2.5), ceil(-0.2), 1.5.pow(3), 2.0.pow(-2), sqrt(2.0), abs(-1.5), 1.5.hashCode(), max(1.0, 2.0))
    show((-7).mod(3), (-7).floorDiv(2), 1 shl 33, -1 ushr 28, -1L ushr 60, 6 and 3 or 8, 5.inv(), 7.coerceIn(1..3), fails { 1.coerceIn(3, 2) }, listOf(0.5, 1.0).sum())
    show("%.2f %5.1f %.0f %,d %-4d| %04d %+d %x %s %b %c %% %8.3s".format(1.005, -0.04, 0.5, 1234567, 7, -7, 1, -1, listOf(1), true, 'c', "abcdef"), "%,.3f %f".format(999999.9996, 1e-7))
    show('a' + 1, 'c' - 'a', 'a'.code, 'a'.compareTo('c'), "a".compareTo("c"), 'é'.isLetter(), 'x'.uppercaseChar(), '7'.digitToInt(), ('a'..'c').toList(), '\n'.isWhitespace(), 'b' in 'a'..'c')
    val text = " Hello, wide world "
    show(text.trim(), text.split(", "), text.substringAfter(',').replace("w", "vv"), text.indexOf('o', 6), text.lastIndexOf("wo"), text.takeLast(3), text.count { it == 'l' }, text.hashCode())
    show("ab😀".reversed(), "7".padStart(3, '0'), "ab".replaceFirstChar { it.uppercase() }, "A".equals("a", ignoreCase = true), "a=b=c".split("=", limit = 2), "ab".split(""), "ab".replace("", "-"), "a\nb".lines())
    show("-12".toInt(), "+5".toLongOrNull(), "2147483648".toIntOrNull(), "-".toIntOrNull(), fails { "1x".toInt() }, "1e3".toDouble(), "inf".toDoubleOrNull(), fails { "x".toDouble() }, fails { "".first() })
    println("""
        one
          two
    """.trimIndent() + """
        |three""".trimMargin())
    show(StringBuilder("a").append(1).append('c').insert(0, 2.0).reverse(), buildString { appendLine("x"); append(length) })
    show(90.toDuration(DurationUnit.MINUTES), 1.5.seconds * 2.0, 3.seconds / 4, 3.seconds / 2.seconds, 61.seconds.inWholeMinutes, 2.seconds in 1.seconds..3.seconds)
    for (seed in listOf(42L, -7L, 1L shl 40)) with(Random(seed)) {
        show(nextInt(), nextInt(6), nextInt(16), nextInt(1), nextInt(-5, 2_000_000_000), nextLong(), nextLong(50, 250), nextLong(8), nextBoolean(), nextDouble(), (1..6).shuffled(this), "abc".toList().random(this))
    }
    show(Random(-3).nextInt(100), Random.nextInt(1))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "0.30000000000000004 | 1.0E7 | 9999999.0 | 0.001 | 1.0E-4 | -0.0 | Infinity | false | true | 3.5 | 2.0 | 4.9E-324 | 1.0E21 | 0.5"
// stdout: "2 | 2147483647 | -2 | 2.0 | -0.0 | 3.375 | 0.25 | 1.4142135623730951 | 1.5 | 1073217536 | 2.0"
// stdout: "2 | -4 | 2 | 15 | 15 | 10 | -6 | 3 | java.lang.IllegalArgumentException: Cannot coerce value to an empty range: maximum 2 is less than minimum 3. | 1.5"
// stdout: "1.01  -0.0 1 1,234,567 7   | -007 +1 ffffffff [1] true c %      abc | 1,000,000.000 0.000000"
// stdout: "b | 2 | 97 | -1 | -2 | true | X | 7 | [a, b, c] | true | true"
// stdout: "Hello, wide world | [ Hello, wide world ] |  vvide vvorld  | 14 | 13 | ld  | 3 | -2071898251"
// stdout: "😀ba | 007 | Ab | true | [a, b=c] | [, a, b, ] | -a-b- | [a, b]"
// stdout: "-12 | 5 | null | null | java.lang.NumberFormatException: For input string: \"1x\" | 1000.0 | null | java.lang.NumberFormatException: For input string: \"x\" | java.util.NoSuchElementException: Char sequence is empty."
// stdout: "one"
// stdout: "  twothree"
// stdout: "c1a0.2 | x"
// stdout: "2"
// stdout: "1h 30m | 3s | 750ms | 1.5 | 1 | true"
// stdout: "972016666 | 0 | 14 | 0 | 581384336 | 2791574398328506690 | 159 | 0 | true | 0.6725628270857553 | [2, 3, 1, 5, 4, 6] | b"
// stdout: "493578350 | 5 | 11 | 0 | 1796108472 | -5337944920744406492 | 224 | 5 | false | 0.37558206903212454 | [5, 4, 2, 3, 6, 1] | b"
// stdout: "-54035998 | 4 | 8 | 0 | 843143881 | 2242769677598832330 | 236 | 7 | true | 0.15398240149866183 | [2, 6, 3, 5, 4, 1] | b"
// stdout: "82 | 0"
// exit: 0

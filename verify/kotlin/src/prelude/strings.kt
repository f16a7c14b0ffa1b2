// Strings. An index outside one stops the program, as the JVM's message differs between its versions.

sealed interface CharSequence {
    val length: Int get() = `Primitive::Size`
    operator fun get(index: Int): Char = `Primitive::At`
}
external interface String : CharSequence, Comparable<String> {
    fun plus(other: Any?): String = "$this$other"
    companion object {
        fun format(format: String, vararg args: Any?): String = format.format(*args)
    }
}
fun String(chars: Array<Char>): String = `Primitive::Spell`
@Called fun String.format(vararg args: Any?): String =
    `Primitive::Format`(this, args.map { if (it is Number || it is Char || it is Boolean) it else "$it" })

fun CharSequence.isEmpty(): Boolean = if (`Special::IsInstance`(this)) length == 0 else `Primitive::Equal`(this, "")
fun CharSequence.isNotEmpty(): Boolean = !isEmpty()
@Called fun String.isBlank(): Boolean = all { it.isWhitespace() }
fun String.isNotBlank(): Boolean = !isBlank()
fun String?.isNullOrEmpty(): Boolean = this == null || this == ""
fun String?.isNullOrBlank(): Boolean = this == null || isBlank()
fun String?.orEmpty(): String = this ?: ""
inline fun <R> String.ifEmpty(defaultValue: () -> R): R = if (isEmpty()) defaultValue() else this
inline fun <R> String.ifBlank(defaultValue: () -> R): R = if (isBlank()) defaultValue() else this
val CharSequence.lastIndex: Int get() = length - 1
val CharSequence.indices: IntRange get() = 0 until length

// The JVM ignores case one character at a time.
@Called private fun String.folded(): String = map { it.uppercaseChar().lowercaseChar() }.spelt()
private fun List<Char>.spelt(): String = `Primitive::Spell`
fun String?.equals(other: String?, ignoreCase: Boolean): Boolean = if (ignoreCase) this?.folded() == other?.folded() else this == other
fun String.contains(other: String): Boolean = `Primitive::Contains`
fun String.contains(char: Char): Boolean = contains("$char")
fun String.contains(other: String, ignoreCase: Boolean): Boolean = if (ignoreCase) other.folded() in folded() else other in this
fun String.startsWith(prefix: String): Boolean = `Primitive::StartsWith`
fun String.startsWith(char: Char): Boolean = startsWith("$char")
fun String.startsWith(prefix: String, ignoreCase: Boolean): Boolean = if (ignoreCase) folded().startsWith(prefix.folded()) else startsWith(prefix)
fun String.endsWith(suffix: String): Boolean = `Primitive::EndsWith`
fun String.endsWith(char: Char): Boolean = endsWith("$char")
fun String.indexOf(string: String, startIndex: Int = 0): Int = `Primitive::IndexOf`
fun String.indexOf(char: Char, startIndex: Int = 0): Int = indexOf("$char", startIndex)
@Called fun String.lastIndexOf(string: String): Int = reversed().indexOf(string.reversed()).let { if (it < 0) -1 else length - it - string.length }
fun String.lastIndexOf(char: Char): Int = lastIndexOf("$char")

fun String.uppercase(): String = `Primitive::Uppercase`
fun String.lowercase(): String = `Primitive::Lowercase`
inline fun String.replaceFirstChar(transform: (Char) -> Any): String = if (isEmpty()) this else "${transform(get(0))}${drop(1)}"
fun String.repeat(n: Int): String {
    require(n >= 0) { "Count 'n' must be non-negative, but was $n." }
    return `Primitive::JoinTexts`(List(n) { this }, "")
}
@Called private fun String.padding(wanted: Int, char: Char): String {
    require(wanted >= 0) { "Desired length $wanted is less than zero." }
    return "$char".repeat(maxOf(0, wanted - length))
}
fun String.padStart(length: Int, padChar: Char = ' '): String = padding(length, padChar) + this
fun String.padEnd(length: Int, padChar: Char = ' '): String = this + padding(length, padChar)
// A surrogate pair stays as it is.
@Called fun String.reversed(): String {
    val chars = toList()
    val codes = chars.indices.reversed().map { index ->
        val code = chars[index].code
        if (code in 0xDC00..0xDFFF) index - 1 else if (code in 0xD800..0xDBFF) index + 1 else index
    }
    return codes.map { chars[it] }.spelt()
}

fun String.substring(startIndex: Int, endIndex: Int = length): String = `Primitive::Substring`(this, startIndex, endIndex)
fun String.substring(range: IntRange): String = substring(range.first, range.last + 1)
@Called private fun String.atMost(n: Int): Int {
    require(n >= 0) { "Requested character count $n is less than zero." }
    return minOf(n, length)
}
fun String.take(n: Int): String = substring(0, atMost(n))
fun String.drop(n: Int): String = substring(atMost(n))
fun String.takeLast(n: Int): String = substring(length - atMost(n))
fun String.dropLast(n: Int): String = substring(0, length - atMost(n))
inline fun String.takeWhile(predicate: (Char) -> Boolean): String = toList().takeWhile { predicate(it) }.spelt()
inline fun String.dropWhile(predicate: (Char) -> Boolean): String = toList().dropWhile { predicate(it) }.spelt()
fun String.removePrefix(prefix: String): String = if (startsWith(prefix)) drop(prefix.length) else this
fun String.removeSuffix(suffix: String): String = if (endsWith(suffix)) dropLast(suffix.length) else this
// The delimiter is a `String` or a `Char`.
fun String.substringBefore(delimiter: Any, missingDelimiterValue: String = this): String =
    indexOf("$delimiter").let { if (it < 0) missingDelimiterValue else take(it) }
fun String.substringAfter(delimiter: Any, missingDelimiterValue: String = this): String =
    indexOf("$delimiter").let { if (it < 0) missingDelimiterValue else drop(it + "$delimiter".length) }
fun String.substringBeforeLast(delimiter: Any, missingDelimiterValue: String = this): String =
    lastIndexOf("$delimiter").let { if (it < 0) missingDelimiterValue else take(it) }
fun String.substringAfterLast(delimiter: Any, missingDelimiterValue: String = this): String =
    lastIndexOf("$delimiter").let { if (it < 0) missingDelimiterValue else drop(it + "$delimiter".length) }
@Called fun String.trimStart(): String = dropWhile { it.isWhitespace() }
@Called fun String.trimEnd(): String = reversed().trimStart().reversed()
fun String.trim(): String = trimStart().trimEnd()

fun String.split(delimiter: String): List<String> = `Primitive::Split`
fun String.split(delimiter: Char): List<String> = split("$delimiter")
@Called fun String.split(delimiter: Any, limit: Int): List<String> {
    require(limit >= 0) { "Limit must be non-negative, but was $limit" }
    val parts = split("$delimiter")
    return if (limit == 0 || parts.size <= limit) parts else parts.take(limit - 1) + parts.drop(limit - 1).joinToString("$delimiter")
}
fun String.replace(oldValue: String, newValue: String): String = `Primitive::JoinTexts`(split(oldValue), newValue)
fun String.replace(oldChar: Char, newChar: Char): String = replace("$oldChar", "$newChar")
fun String.lines(): List<String> = replace("\r\n", "\n").replace("\r", "\n").split("\n")
fun String.chunked(size: Int): List<String> = toList().chunked(size).map { it.spelt() }
private fun String.linesWithoutBlankEnds(): List<String> =
    lines().let { all -> all.filterIndexed { index, line -> index != 0 && index != all.lastIndex || line.isNotBlank() } }
@Called fun String.trimIndent(): String {
    val indent = lines().filter { it.isNotBlank() }.minOfOrNull { it.length - it.trimStart().length } ?: 0
    return linesWithoutBlankEnds().map { it.drop(indent) }.joinToString("\n")
}
@Called fun String.trimMargin(marginPrefix: String = "|"): String {
    require(marginPrefix.isNotBlank()) { "marginPrefix must be non-blank string." }
    return linesWithoutBlankEnds().map { if (it.trimStart().startsWith(marginPrefix)) it.substringAfter(marginPrefix) else it }.joinToString("\n")
}

fun String.toList(): List<Char> = `Primitive::Characters`
fun String.toSet(): Set<Char> = toList().toSet()
fun String.toCharArray(): CharArray = toList().toTypedArray()
fun String.withIndex(): Iterable<IndexedValue<Char>> = toList().withIndex()
inline fun String.`for`(action: (Char) -> Unit) { for (char in toList()) action(char) }
inline fun String.forEach(action: (Char) -> Unit) { for (char in this) action(char) }
inline fun String.forEachIndexed(action: (Int, Char) -> Unit): Unit = toList().forEachIndexed { index, char -> action(index, char) }
inline fun <R> String.map(transform: (Char) -> R): List<R> = toList().map { transform(it) }
inline fun String.filter(predicate: (Char) -> Boolean): String = toList().filter { predicate(it) }.spelt()
inline fun String.count(predicate: (Char) -> Boolean): Int = toList().count { predicate(it) }
inline fun String.any(predicate: (Char) -> Boolean): Boolean = toList().any { predicate(it) }
inline fun String.all(predicate: (Char) -> Boolean): Boolean = toList().all { predicate(it) }
inline fun String.none(predicate: (Char) -> Boolean): Boolean = toList().none { predicate(it) }
inline fun <R : Number> String.sumOf(selector: (Char) -> R): R = toList().sumOf<Char, R> { selector(it) }
fun String.getOrNull(index: Int): Char? = if (index in indices) get(index) else null
fun String.firstOrNull(): Char? = getOrNull(0)
fun String.lastOrNull(): Char? = getOrNull(lastIndex)
fun String.first(): Char = firstOrNull() ?: throw NoSuchElementException("Char sequence is empty.")
fun String.last(): Char = lastOrNull() ?: throw NoSuchElementException("Char sequence is empty.")

// It counts downwards, since the least Long has no positive.
@Called fun String.toLongOrNull(): Long? {
    val digits = if (startsWith("-") || startsWith("+")) drop(1) else this
    var negated = 0L
    for (digit in digits) {
        if (!digit.isDigit() || negated < (Long.MIN_VALUE + (digit - '0')) / 10) return null
        negated = negated * 10 - (digit - '0')
    }
    return if (digits.isEmpty()) null else if (startsWith("-")) negated else (-negated).takeIf { it >= 0 }
}
fun String.toIntOrNull(): Int? = toLongOrNull()?.takeIf { it == it.toInt().toLong() }?.toInt()
fun String.toDoubleOrNull(): Double? = `Primitive::ParseDouble`
private fun String.isNoNumber(): Nothing = throw NumberFormatException("For input string: \"$this\"")
fun String.toInt(): Int = toIntOrNull() ?: isNoNumber()
fun String.toLong(): Long = toLongOrNull() ?: isNoNumber()
@Called fun String.toDouble(): Double = toDoubleOrNull() ?: when {
    isBlank() || trim() != this || count { it == '.' } > 1 -> `Primitive::Refuse`("the JVM's message for this failed `toDouble` is not supported")
    else -> isNoNumber()
}
fun String?.toBoolean(): Boolean = this?.lowercase() == "true"

// It keeps what is appended in pieces, so that an append copies nothing.
class StringBuilder internal constructor(private val pieces: MutableList<String>) : CharSequence {
    constructor(content: String = "") : this(mutableListOf(content))
    constructor(capacity: Int) : this("")
    override val length: Int get() = toString().length
    override fun get(index: Int): Char = toString()[index]
    override fun toString(): String = `Primitive::JoinTexts`(pieces.toList(), "")
    fun append(value: Any?): StringBuilder = apply { pieces.add("$value") }
    fun appendLine(value: Any? = ""): StringBuilder = append("$value\n")
    fun clear(): StringBuilder = apply { pieces.clear() }
    fun reverse(): StringBuilder = edit { it.reversed() }
    fun insert(offset: Int, value: Any?): StringBuilder = edit { it.substring(0, offset) + value + it.substring(offset) }
    fun deleteCharAt(index: Int): StringBuilder = edit { it.substring(0, index) + it.substring(index + 1) }
    fun setLength(newLength: Int) { edit { it.substring(0, newLength) } }
    private fun edit(change: (String) -> String): StringBuilder = change(toString()).let { clear().append(it) }
}
inline fun buildString(builderAction: StringBuilder.() -> Unit): String = "${StringBuilder().apply { builderAction(this) }}"

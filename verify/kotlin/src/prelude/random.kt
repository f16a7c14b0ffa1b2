// Random numbers. Without a seed each is a choice of the host's. With one, they are the numbers that Kotlin gives.

sealed class Random {
    // Each gives a number from 0 to below its positive bound.
    internal abstract fun below(bound: Int): Int
    internal abstract fun below(bound: Long): Long
    // Gives so many bits, from 1 to 32.
    internal abstract fun bits(count: Int): Int

    private fun <T> checkRange(from: T, until: T) {
        if (!(until > from)) `Primitive::Refuse`("a random number from an empty range is not supported: the JVM's message depends on its generator")
    }
    private fun tooWide(): Nothing = `Primitive::Refuse`("a random number from a range that is wider than its type's greatest value is not supported")

    fun nextBoolean(): Boolean = bits(1) != 0
    fun nextInt(): Int = bits(32)
    fun nextInt(until: Int): Int = nextInt(0, until)
    fun nextInt(from: Int, until: Int): Int {
        checkRange(from, until)
        return from + if (until - from > 0) below(until - from) else tooWide()
    }
    fun nextLong(): Long = (nextInt().toLong() shl 32) + nextInt()
    fun nextLong(until: Long): Long = nextLong(0, until)
    fun nextLong(from: Long, until: Long): Long {
        checkRange(from, until)
        return from + if (until - from > 0) below(until - from) else tooWide()
    }
    fun nextDouble(): Double = (bits(26) * 134217728.0 + bits(27)) / 9007199254740992.0
    fun nextDouble(until: Double): Double = nextDouble(0.0, until)
    fun nextDouble(from: Double, until: Double): Double {
        checkRange(from, until)
        return (from + nextDouble() * (until - from)).also { if (!(it < until)) tooWide() }
    }

    companion object Default : Random() {
        override fun below(bound: Int): Int = below(bound.toLong()).toInt()
        override fun below(bound: Long): Long = `Operation::Choose`(bound)
        override fun bits(count: Int): Int = below(1L shl count).toInt()
    }
}

// Marsaglia's xorwow: five words of xorshift, plus a counter.
internal class SeededRandom(seed: Long) : Random() {
    private var words: List<Int> = listOf(seed.toInt(), (seed shr 32).toInt(), 0, 0, seed.toInt().inv())
    private var counter: Int = (words[0] shl 10) xor (words[1] ushr 4)
    init { repeat(64) { bits(32) } }

    override fun bits(count: Int): Int {
        val (oldest, b, c, d, newest) = words
        val mixed = oldest xor (oldest ushr 2)
        val word = mixed xor (mixed shl 1) xor newest xor (newest shl 4)
        words = listOf(b, c, d, newest, word)
        counter += 362437
        return (word + counter) ushr (32 - count)
    }
    // A power of two takes the top bits. Any other bound takes a remainder, unless the draw is from the last, short stretch.
    override fun below(bound: Int): Int {
        if (bound and (bound - 1) == 0) return ((bits(32).toLong() and 0xFFFFFFFF) * bound shr 32).toInt()
        while (true) bits(31).let { if (it / bound * bound + (bound - 1) >= 0) return it % bound }
    }
    override fun below(bound: Long): Long {
        if (bound and (bound - 1) == 0L) {
            return if (bound <= Int.MAX_VALUE) below(bound.toInt()).toLong() else `Primitive::Refuse`("a seeded range of 2^31, or a greater power of two, is not supported")
        }
        while (true) (nextLong() ushr 1).let { if (it / bound * bound + (bound - 1) >= 0) return it % bound }
    }
}
fun Random(seed: Number): Random = SeededRandom(seed.toLong())

fun Random.nextInt(range: IntRange): Int = range.random(this)
fun Random.nextLong(range: LongRange): Long = range.random(this)
private fun Iterable<Any>.checkIsRandomRange(last: Long, greatest: Long) {
    if (count() == 0 || last == greatest) `Primitive::Refuse`("a random number from $this is not supported")
}
fun IntRange.random(random: Random = Random): Int { checkIsRandomRange(last.toLong(), Int.MAX_VALUE.toLong()); return random.nextInt(first, last + 1) }
fun LongRange.random(random: Random = Random): Long { checkIsRandomRange(last, Long.MAX_VALUE); return random.nextLong(first, last + 1) }
fun CharRange.random(random: Random = Random): Char = (first.code..last.code).random(random).toChar()
fun <T> Collection<T>.random(random: Random = Random): T = toList().let { it.checkNotEmpty(this, "Collection"); it[random.nextInt(it.size)] }
fun <T> Collection<T>.randomOrNull(random: Random = Random): T? = if (isEmpty()) null else random(random)
fun <T> MutableList<T>.shuffle(random: Random = Random) {
    for (index in lastIndex downTo 1) random.nextInt(index + 1).let { this[it] = set(index, this[it]) }
}
fun <T> Iterable<T>.shuffled(random: Random = Random): List<T> = toMutableList().also { it.shuffle(random) }.toList()

fun main() {
    val acts = sequence {
        println("  curtain up")
        yield("juggler")
        println("  interval")
        yieldAll(listOf("singer", "magician"))
        println("  never reached")
        yield("encore")
    }
    for (act in acts.take(3)) println("On stage: $act")
}

import kotlinx.coroutines.*

runBlocking {
    for (requested in listOf(1L, 10L, 100L)) {
        val before = System.nanoTime()
        delay(requested)
        println("asked for $requested ms, got ${(System.nanoTime() - before) / 1_000_000.0}")
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class Pool<T : Any>(items: List<T>) {
    private val free = Channel<T>(items.size).apply { items.forEach { trySend(it) } }
    suspend fun <R> use(block: suspend (T) -> R): R {
        val item = free.receive()
        try { return block(item) } finally { free.trySend(item) }
    }
}

class PoolTest {
    @Test fun reuses() = runTest {
        val pool = Pool(listOf("x", "y"))
        val used = (1..4).map {
            async {
                pool.use {
                    delay(1)
                    it
                }
            }
        }.awaitAll()
        assertEquals(mapOf("x" to 2, "y" to 2), used.groupingBy { it }.eachCount())
    }
}

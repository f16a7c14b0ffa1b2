import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class Cache<K, V>(private val load: suspend (K) -> V) {
    private val lock = Mutex()
    private val map = HashMap<K, V>()
    suspend fun get(key: K): V = lock.withLock { map[key] ?: load(key).also { map[key] = it } }
}

class CacheTest {
    private lateinit var cache: Cache<String, Int>
    private var loads = 0
    @BeforeTest fun setUp() {
        cache = Cache {
            loads++
            delay(5)
            it.length
        }
    }
    @Test fun loadsOnce() = runTest {
        val all = List(4) { async { cache.get("abc") } }.awaitAll()
        assertTrue(all.all { it == 3 })
        assertEquals(1, loads)
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.Assert.*
import org.junit.Before
import org.junit.Test

class ExpiringCache(private val scope: CoroutineScope) {
    private val entries = HashMap<String, String>()
    operator fun get(key: String) = entries[key]
    operator fun set(key: String, value: String) {
        entries[key] = value
        scope.launch { delay(60_000); entries.remove(key) }
    }
}

@OptIn(ExperimentalCoroutinesApi::class)
class ExpiringCacheTest {
    private val scope = TestScope()
    private lateinit var cache: ExpiringCache

    @Before
    fun createCache() { cache = ExpiringCache(scope) }

    @Test
    fun entryExpires() = scope.runTest {
        cache["colour"] = "teal"
        advanceTimeBy(59_000)
        assertEquals("teal", cache["colour"])
        advanceTimeBy(2_000)
        assertNull(cache["colour"])
    }
}

import kotlinx.coroutines.*
import org.junit.Test
import kotlin.test.assertEquals

class IdGenerator {
    private var last = 0

    @Synchronized
    fun next() = ++last
}

class IdGeneratorTest {
    @Test
    fun idsAreUnique() = runBlocking {
        val generator = IdGenerator()
        val ids = List(2000) { async(Dispatchers.Default) { generator.next() } }.awaitAll()
        assertEquals(2000, ids.toSet().size)
    }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import org.junit.Assert.assertEquals
import org.junit.Test

interface SongApi { suspend fun songs(): List<String> }

class SongRepository(private val api: SongApi, private val io: CoroutineDispatcher = Dispatchers.IO) {
    suspend fun sorted() = withContext(io) { api.songs().sorted() }
}

class SongRepositoryTest {
    private val fakeApi = object : SongApi {
        override suspend fun songs(): List<String> {
            delay(2_000)
            return listOf("Waltz", "Aria")
        }
    }

    @Test
    fun sortsSongs() = runTest {
        val repository = SongRepository(fakeApi, StandardTestDispatcher(testScheduler))
        assertEquals(listOf("Aria", "Waltz"), repository.sorted())
    }
}

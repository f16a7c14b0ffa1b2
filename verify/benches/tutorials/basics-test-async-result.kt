import kotlinx.coroutines.*
import org.junit.Assert.assertEquals
import org.junit.Test

class WordCountTest {
    private suspend fun countWords(text: String): Int {
        delay(100)
        return text.split(" ").size
    }

    @Test
    fun countsBothChapters() = runBlocking {
        val one = async { countWords("the boat left early") }
        val two = async { countWords("nobody noticed") }
        assertEquals(6, one.await() + two.await())
    }
}

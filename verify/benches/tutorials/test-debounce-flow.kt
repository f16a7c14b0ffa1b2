import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.test.runTest
import kotlin.test.*

@OptIn(FlowPreview::class)
class AutosaveTest {
    @Test
    fun savesOnlyAfterAPause() = runTest {
        val edits = flow {
            emit("D"); delay(100)
            emit("Dear"); delay(2_000)
            emit("Dear S"); delay(100)
            emit("Dear Sir")
        }
        assertEquals(listOf("Dear", "Dear Sir"), edits.debounce(1_000).toList())
    }
}

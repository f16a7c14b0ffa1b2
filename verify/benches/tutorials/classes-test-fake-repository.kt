import kotlinx.coroutines.delay
import kotlinx.coroutines.test.runTest
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

data class Todo(val text: String, val done: Boolean)

fun interface TodoRepository {
    suspend fun all(): List<Todo>
}

class TodoService(private val repository: TodoRepository) {
    suspend fun openItems() = repository.all().filterNot { it.done }.map { it.text }
}

class TodoServiceTest {
    private val fake = TodoRepository {
        delay(1000)
        listOf(Todo("water plants", true), Todo("call dentist", false))
    }

    @Test
    fun `lists only open items`() = runTest {
        assertEquals(listOf("call dentist"), TodoService(fake).openItems())
    }
}

import kotlinx.coroutines.*

data class Book(val id: Int, val title: String)

interface BookApi {
    suspend fun fetch(id: Int): Book
}

class SlowBookApi : BookApi {
    override suspend fun fetch(id: Int): Book {
        println("Calling the API for $id")
        delay(500)
        return Book(id, "Volume $id")
    }
}

class BookRepository(private val api: BookApi) {
    private val cache = mutableMapOf<Int, Book>()
    suspend fun get(id: Int): Book = cache.getOrPut(id) { api.fetch(id) }
}

fun main() = runBlocking {
    val repository = BookRepository(SlowBookApi())
    listOf(1, 2, 1).forEach { println(repository.get(it)) }
}

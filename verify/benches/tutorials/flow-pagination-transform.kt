import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.*

data class Page(val books: List<String>, val next: Int?)

suspend fun fetchPage(n: Int): Page {
    println("Fetching page $n")
    delay(200)
    return Page(List(3) { "Book ${n * 3 + it}" }, (n + 1).takeIf { it < 10 })
}

fun pages() = flow {
    var cursor: Int? = 0
    while (cursor != null) {
        val page = fetchPage(cursor)
        emit(page)
        cursor = page.next
    }
}

suspend fun main() {
    pages().transform { emitAll(it.books.asFlow()) }.drop(1).take(4).collect(::println)
}

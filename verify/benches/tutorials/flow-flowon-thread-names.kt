import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun log(text: String) = println("${Thread.currentThread().name}: $text")

fun loadRows() = flow {
    repeat(3) { row ->
        Thread.sleep(80) // blocking database driver
        log("read row $row")
        emit(row)
    }
}

fun main() = runBlocking {
    loadRows()
        .flowOn(Dispatchers.IO)
        .map { log("format row $it"); "Row #$it" }
        .flowOn(Dispatchers.Default)
        .collect { log("show $it") }
}

import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import java.io.IOException

var calls = 0

fun exchangeRate() = flow {
    if (++calls < 4) throw IOException("gateway busy (call $calls)")
    emit(1.0842)
}

fun main() = runBlocking {
    exchangeRate()
        .retryWhen { cause, attempt ->
            if (cause is IOException && attempt < 5) {
                val pause = 100L shl attempt.toInt()
                println("${cause.message}, waiting $pause ms")
                delay(pause)
                true
            } else false
        }
        .collect { println("Rate: %.2f".format(it)) }
}

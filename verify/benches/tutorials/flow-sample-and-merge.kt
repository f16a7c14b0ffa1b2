import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun probe(name: String, period: Long) = flow {
    var reading = 0
    while (true) {
        delay(period)
        emit("$name=${reading++}")
    }
}

@OptIn(FlowPreview::class)
fun main() = runBlocking {
    withTimeoutOrNull(1100) {
        merge(probe("oil", 70), probe("water", 110))
            .sample(250)
            .collectIndexed { i, v -> println("$i: $v") }
    }
    println("Engine off")
}

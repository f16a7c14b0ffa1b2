import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

fun CoroutineScope.numbers() = produce {
    var x = 1
    while (true) send(x++)
}

fun CoroutineScope.squares(input: ReceiveChannel<Int>) = produce { for (x in input) send(x * x) }

class PipelineTest {
    @Test fun squares() = runTest {
        val s = squares(numbers())
        assertEquals(listOf(1, 4, 9), List(3) { s.receive() })
        coroutineContext.cancelChildren()
    }
}

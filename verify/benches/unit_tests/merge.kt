import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

class MergeTest {
    @Test fun merges() = runTest {
        val inputs = listOf(produce { send("a") }, produce {
            delay(5)
            send("b")
        }).toMutableList()
        val out = buildList {
            while (inputs.isNotEmpty()) select<Unit> {
                inputs.forEach { ch ->
                    ch.onReceiveCatching { r ->
                        r.onSuccess { add(it) }.onClosed { inputs.remove(ch) }
                    }
                }
            }
        }
        assertEquals(listOf("a", "b"), out)
    }
}

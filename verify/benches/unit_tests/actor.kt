import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*
import kotlinx.coroutines.test.*
import kotlin.test.*
import kotlin.time.Duration.Companion.seconds

sealed interface Msg

data object Inc : Msg

class Get(val reply: CompletableDeferred<Int>) : Msg

class ActorTest {
    @Test fun counts() = runTest {
        val a = actor<Msg> {
            var n = 0
            for (m in channel) when (m) {
                is Inc -> n++
                is Get -> m.reply.complete(n)
            }
        }
        repeat(3) { a.send(Inc) }
        val reply = CompletableDeferred<Int>()
        a.send(Get(reply))
        assertEquals(3, reply.await())
        a.close()
    }
}

// SEL-3: the first Deferred to finish wins even by failing: onAwait throws, while onJoin does not.
package laws.sel_failed_deferred_wins

import kotlinx.coroutines.*
import kotlinx.coroutines.selects.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    supervisorScope {
        val broken = async<String> { delay(60); throw IOException("refused") }
        val sound = async { delay(250); "payload" }
        try {
            println(select<String> { sound.onAwait { it }; broken.onAwait { it } })
        } catch (e: IOException) {
            println("onAwait threw ${e.message}")
        }
        println(select<String> { sound.onJoin { "sound ended" }; broken.onJoin { "broken ended" } })
        println(sound.await())
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "onAwait threw refused"
// stdout: "broken ended"
// stdout: "payload"
// exit: 0

// The calls on locks and channels, and `select`. Each gives its event as a key and a value.
@file:OptIn(ExperimentalCoroutinesApi::class)

package adapter

import com.google.gson.JsonObject
import java.io.IOException
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*

typealias Sight = Pair<String, Any?>

private val DONE = "status" to "done"
private val FAILED = "status" to "failed"
private val CLOSED = "status" to "closed"

class Queues(private val jobs: Map<Int, Job>, private val saw: (Int, String, Any?) -> Unit) {
    private val semaphores = HashMap<Int, Semaphore>()
    private val mutexes = HashMap<Int, Mutex>()
    private val channels = HashMap<Int, Channel<Int>>()
    private val owners = mapOf("first" to Any(), "second" to Any())

    fun channel(statement: JsonObject) = channels.getValue(statement["channel"].asInt)

    suspend fun execute(action: String, it: JsonObject) {
        val sight = try {
            call(action, it["id"].asInt, it)
        } catch (_: ClosedSendChannelException) {
            CLOSED
        } catch (_: ClosedReceiveChannelException) {
            CLOSED
        } catch (exception: IllegalStateException) {
            if (exception is CancellationException) throw exception
            "status" to "refused"
        }
        if (sight != null) saw(it["id"].asInt, sight.first, sight.second)
    }

    private suspend fun call(action: String, id: Int, it: JsonObject): Sight? {
        val semaphore = semaphores[it["lock"]?.asInt]
        val owner = owners[it.optional("owner")?.asString]
        fun mutex() = mutexes.getValue(it["lock"].asInt)
        when (action) {
            "new_semaphore" -> semaphores[id] = Semaphore(it["permits"].asInt)
            "new_mutex" -> mutexes[id] = Mutex()
            "new_channel" -> channels[id] = newChannel(id, it)
            else -> return when (action) {
                "acquire" -> DONE.also { semaphore?.acquire() ?: mutex().lock(owner) }
                "try_acquire" -> if (semaphore?.tryAcquire() ?: mutex().tryLock(owner)) DONE else FAILED
                "release" -> DONE.also { semaphore?.release() ?: mutex().unlock(owner) }
                "send" -> DONE.also { _ -> channel(it).send(id) }
                "try_send" -> sightOf(channel(it).trySend(id))
                "receive" -> "received" to channel(it).receive()
                "receive_catching" -> sightOf(channel(it).receiveCatching())
                "try_receive" -> sightOf(channel(it).tryReceive())
                "select" -> choose(id, it["clauses"].objects())
                else -> throw IllegalArgumentException("unknown statement $action")
            }
        }
        return null
    }

    private fun newChannel(id: Int, statement: JsonObject): Channel<Int> {
        val drops = statement.optional("drops")?.let { BufferOverflow.valueOf("DROP_" + it.asString.uppercase()) }
        val hook = statement.optional("hook")?.let { then ->
            { element: Int ->
                saw(id, "undelivered", element)
                if (then.asString == "throw") throw IOException("e$id")
            }
        }
        return Channel(statement.optional("capacity")?.asInt ?: Channel.UNLIMITED, drops ?: BufferOverflow.SUSPEND, hook)
    }

    private suspend fun choose(id: Int, clauses: List<JsonObject>): Sight = select {
        for ((index, clause) in clauses.withIndex()) {
            fun selected(value: Any?) = "selected" to mapOf("clause" to index, "value" to value)
            val kind = clause.keySet().single()
            val argument = clause[kind].asInt
            when (kind) {
                "send" -> channels.getValue(argument).onSend(id) { selected(null) }
                "receive" -> channels.getValue(argument).onReceive { selected(it) }
                "receive_catching" -> channels.getValue(argument).onReceiveCatching { selected(it.getOrNull()) }
                "join" -> jobs.getValue(argument).onJoin { selected(null) }
                "await" -> (jobs.getValue(argument) as Deferred<*>).onAwait { selected(it) }
                else -> onTimeout(clause[kind].asLong) { selected(null) }
            }
        }
    }
}

private fun sightOf(result: ChannelResult<Any>): Sight = when {
    result.isClosed -> CLOSED
    result.isFailure -> FAILED
    result.getOrNull() == Unit -> DONE
    else -> "received" to result.getOrNull()
}

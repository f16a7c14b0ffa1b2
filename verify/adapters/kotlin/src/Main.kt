// The protocol's loop.
package adapter

import com.google.gson.GsonBuilder
import com.google.gson.JsonArray
import com.google.gson.JsonElement
import com.google.gson.JsonObject
import com.google.gson.JsonParser
import java.util.function.BiFunction

private val FEATURES = """
    yield await_cancellation ensure_active cancel cancel_children join async await_all inspect on_completion own_job
    own_cancellations timeouts supervisor_scope with_context non_cancellable job supervisor_job completable_deferred
    parent lazy atomic undispatched unconfined pools serial exception_handler name print_context enclosing global
    messages races on_cancelling semaphore mutex mutex_owners channel rendezvous drop_policies channel_hook close
    close_cause cancel_channel select main
""".trim().split(Regex("\\s+"))

private val gson = GsonBuilder().serializeNulls().create()

/** RaceSearch.java, which is built only if the JDK is new enough. */
@Suppress("UNCHECKED_CAST")
private val search = System.getProperty("jobtree.search")?.let {
    Class.forName(it).getConstructor().newInstance() as BiFunction<JsonObject, Long, Map.Entry<Map<Any, Int>, Boolean>>
}

fun main(arguments: Array<String>) {
    val output = System.out.bufferedWriter()
    fun say(vararg fields: Pair<String, Any?>) {
        gson.toJson(mapOf(*fields), output)
        output.newLine()
        output.flush()
    }
    val runtime = "kotlinx.coroutines ${arguments[0]}"
    say("protocol" to 1, "runtime" to runtime, "level" to "kotlin", "attach" to "kotlin", "features" to FEATURES)
    for (line in System.`in`.bufferedReader().lineSequence()) {
        val request = JsonParser.parseString(line).asJsonObject
        val program = request.optional("program")
        if (program != null) {
            say("id" to request["id"], "run" to Program().run(program.asJsonObject))
            continue
        }
        val race = request["race"].asJsonObject
        val searched = search?.apply(race, request["id"].asLong)
        val counts = searched?.key ?: Race(race).onRealThreads(race["rounds"].asInt)
        val histories = counts.map { (history, rounds) -> history as Map<*, *> + ("rounds" to rounds) }
        say("id" to request["id"], "histories" to histories, *listOfNotNull(searched?.let { "exhaustive" to it.value }).toTypedArray())
    }
}

fun JsonObject.optional(key: String): JsonElement? = get(key)?.takeUnless { it.isJsonNull }

fun JsonElement.objects(): List<JsonObject> = (this as JsonArray).map { it.asJsonObject }

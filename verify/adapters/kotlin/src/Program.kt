// Interprets a program. Each statement is the call of the library that it is named after.
@file:OptIn(ExperimentalCoroutinesApi::class, DelicateCoroutinesApi::class)

package adapter

import com.google.gson.JsonElement
import com.google.gson.JsonObject
import java.io.IOException
import kotlin.coroutines.Continuation
import kotlin.coroutines.ContinuationInterceptor
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.coroutines.intrinsics.startCoroutineUninterceptedOrReturn
import kotlinx.coroutines.*

class Program {
    private val events = ArrayList<Map<String, Any?>>()
    private val jobs = HashMap<Int, Job>()
    private val scopes = HashMap<Int, CoroutineScope>()
    private val handlers = HashMap<Int, DisposableHandle>()
    private val queues = Queues(jobs, ::saw)
    private val shared = IOException("shared")
    private val default = Pool()
    private val dispatchers = mapOf(
        "unconfined" to Dispatchers.Unconfined,
        "default" to default,
        "io" to Pool(),
        "serial" to default.limitedParallelism(1),
        "main" to Dispatchers.Main,
    )

    fun run(program: JsonObject): Map<String, Any?> {
        val uncaught = ArrayList<Map<String, Any?>>()
        Thread.currentThread().setUncaughtExceptionHandler { _, exception -> uncaught.add(describe(exception)) }
        // The outer call only lends its event loop, which the inner one runs, and empties it at the end.
        val thrown = runBlocking {
            Clock.current = Clock(coroutineContext[ContinuationInterceptor] as CoroutineDispatcher)
            runCatching { runBlocking(Virtual()) { body(0, program) } }.exceptionOrNull().also { Clock.current.stop() }
        }
        Thread.currentThread().uncaughtExceptionHandler = null
        val end = if (thrown == null) "returned" else if (thrown is Hung) "hung" else "threw"
        if (end == "threw") uncaught.add(describe(thrown!!))
        return mapOf("events" to events, "uncaught" to uncaught, "end" to end)
    }

    private suspend fun CoroutineScope.body(id: Int, holder: JsonObject): Int {
        jobs[id] = coroutineContext.job
        scopes[id] = this
        block(holder["body"])
        return id
    }

    private suspend fun CoroutineScope.block(statements: JsonElement) {
        for (statement in statements.objects()) execute(statement)
    }

    private suspend fun CoroutineScope.execute(it: JsonObject) {
        val id = it["id"].asInt
        fun job() = jobs.getValue(it["job"].asInt)
        fun inputs() = it["jobs"].asJsonArray.map { input -> jobs.getValue(input.asInt) }
        fun returned(value: Any?) = saw(id, "returned", value)
        when (val action = it["do"].asString) {
            "print" -> saw(id, "active", isActive)
            "print_name" -> saw(id, "name", coroutineContext[CoroutineName]?.name)
            "print_context" -> saw(id, "context", coroutineContext.fold(listOf<String>()) { keys, it -> keys + keyOf(it) })
            "inspect" -> with(job()) {
                val flags = mapOf("active" to isActive, "cancelled" to isCancelled, "completed" to isCompleted)
                saw(id, "state", flags + ("children" to children.count()))
            }
            "launch", "async" -> jobs[id] = build(id, it)
            "scope" -> returned(scope(id, it))
            "new_job" -> jobs[id] = newJob(it["kind"].asString, it.optional("parent")?.let { jobs.getValue(it.asInt) })
            "delay" -> delay(it["millis"].asLong)
            "yield" -> yield()
            "await_cancellation" -> awaitCancellation()
            "ensure_active" -> ensureActive()
            "start" -> returned(job().start())
            "cancel" -> job().cancel(if (it["named"].asBoolean) CancellationException("e$id") else null)
            "cancel_children" -> job().cancelChildren()
            "cancel_and_join" -> job().cancelAndJoin()
            "join" -> job().join()
            "join_all" -> joinAll(*inputs().toTypedArray())
            "await" -> returned((job() as Deferred<*>).await())
            "await_all" -> returned(awaitAll(*inputs().map { it as Deferred<*> }.toTypedArray()))
            "complete" -> returned(complete(job(), id, null))
            "complete_exceptionally" -> returned(complete(job(), id, thrown(id, it["exception"])))
            "on_completion" -> handlers[id] = job().invokeOnCompletion { cause ->
                saw(id, "completed", cause?.let(::describe))
                withoutSuspending { block(it["body"]) }
            }
            "dispose" -> handlers.getValue(it["handler"].asInt).dispose()
            "throw" -> throw thrown(id, it["exception"])
            "try" -> attempt(id, it)
            "with_lock" -> {
                queues.execute("acquire", it)
                try { block(it["body"]) } finally { queues.execute("release", it) }
            }
            "close" -> returned(queues.channel(it).close(it.optional("cause")?.let { cause -> thrown(id, cause) }))
            "cancel_channel" -> queues.channel(it).cancel(CancellationException("e$id"))
            else -> queues.execute(action, it)
        }
    }

    private fun CoroutineScope.build(id: Int, builder: JsonObject): Job {
        val on = builder["on"]
        val scope = when {
            on.isJsonObject -> scopes.getValue(on.asJsonObject["enclosing"].asInt)
            on.asString == "global" -> GlobalScope
            else -> this
        }
        var context = context(id, builder["context"].asJsonObject)
        // The library would add the real Default, in this same place.
        if (scope === GlobalScope && context[ContinuationInterceptor] == null) context += default
        val start = CoroutineStart.valueOf(builder["start"].asString.uppercase())
        return if (builder["do"].asString == "async") scope.async(context, start) { body(id, builder) }
        else scope.launch(context, start) { body(id, builder) }
    }

    private suspend fun CoroutineScope.scope(id: Int, scope: JsonObject): Int? {
        val block: suspend CoroutineScope.() -> Int = { body(id, scope) }
        val kind = scope["kind"]
        if (!kind.isJsonObject) return if (kind.asString == "supervisor_scope") supervisorScope(block) else coroutineScope(block)
        val (name, argument) = kind.asJsonObject.entrySet().single()
        return when (name) {
            "with_timeout" -> withTimeout(argument.asLong, block)
            "with_timeout_or_null" -> withTimeoutOrNull(argument.asLong, block)
            else -> withContext(context(id, argument.asJsonObject).takeUnless { it == EmptyCoroutineContext } ?: coroutineContext, block)
        }
    }

    private fun context(id: Int, elements: JsonObject): CoroutineContext {
        val parent = elements.optional("parent")?.let { if (it.isJsonObject) jobs.getValue(it.asJsonObject["job"].asInt) else NonCancellable }
        val dispatcher = elements.optional("dispatcher")?.let { dispatchers.getValue(it.asString) }
        val name = CoroutineName("n$id").takeIf { elements["named"].asBoolean }
        val handler = elements.optional("handler")?.let { then ->
            CoroutineExceptionHandler { _, exception ->
                saw(id, "handled", describe(exception))
                if (then.asString == "rethrow") throw exception
                if (then.asString == "throw") throw IOException("e$id")
            }
        }
        return listOfNotNull(parent, dispatcher, name, handler).fold(EmptyCoroutineContext, CoroutineContext::plus)
    }

    private suspend fun CoroutineScope.attempt(id: Int, statement: JsonObject) {
        try {
            block(statement["body"])
        } catch (exception: Throwable) {
            val clause = statement.optional("catch")?.asJsonObject ?: throw exception
            val catches = when (clause["class"].asString) {
                "failure" -> exception is IOException
                "cancellation" -> exception is CancellationException
                "timeout" -> exception is TimeoutCancellationException
                else -> true
            }
            if (catches) saw(id, "caught", describe(exception))
            if (!catches || clause["rethrow"].asBoolean) throw exception
        } finally {
            block(statement["finally"])
        }
    }

    private fun thrown(id: Int, kind: JsonElement): Throwable = when (kind.asString) {
        "shared_failure" -> shared
        "cancellation" -> CancellationException("e$id")
        else -> IOException("e$id")
    }

    private fun saw(id: Int, what: String, value: Any?) {
        events.add(mapOf("at" to id, what to value))
    }
}

fun newJob(kind: String, parent: Job?): Job = when (kind) {
    "job" -> Job(parent)
    "supervisor_job" -> SupervisorJob(parent)
    else -> CompletableDeferred<Int>(parent)
}

@Suppress("UNCHECKED_CAST")
fun complete(job: Job, value: Int, exception: Throwable?): Boolean = when {
    job is CompletableJob -> if (exception == null) job.complete() else job.completeExceptionally(exception)
    exception == null -> (job as CompletableDeferred<Int>).complete(value)
    else -> (job as CompletableDeferred<Int>).completeExceptionally(exception)
}

/** The library has private elements too, which are left out. */
private fun keyOf(element: CoroutineContext.Element): List<String> = when (element) {
    is Job -> listOf("job")
    is CoroutineName -> listOf("name")
    is CoroutineExceptionHandler -> listOf("handler")
    is ContinuationInterceptor -> listOf("dispatcher")
    else -> listOf()
}

/** A handler's statements never suspend, so the one interpreter serves for them too. */
private fun withoutSuspending(code: suspend () -> Unit) {
    code.startCoroutineUninterceptedOrReturn(Continuation(EmptyCoroutineContext) { error("a handler suspended") })
}

val toasts = MutableSharedFlow<String>()
println(toasts.tryEmit("no subscribers"))

runBlocking {
    val job = launch { toasts.collect { println("Toast: $it") } }
    yield()
    println(toasts.tryEmit("no buffer"))
    toasts.emit("this one arrives")
    job.cancel()
}

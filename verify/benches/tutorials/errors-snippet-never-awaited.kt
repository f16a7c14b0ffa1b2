val deferred = GlobalScope.async {
    listOf(1, 2, 3)[5]
}
Thread.sleep(200)
println("no stack trace so far")
runBlocking {
    runCatching { deferred.await() }
        .onFailure { println("there it is: ${it::class.simpleName}") }
}

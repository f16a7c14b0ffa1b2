println("outside: " + Thread.currentThread().name)
runBlocking(Dispatchers.IO) {
    println("inside: " + Thread.currentThread().name)
    val length = withContext(Dispatchers.Default) {
        println("nested: " + Thread.currentThread().name)
        "dispatcher".length
    }
    println(length)
}

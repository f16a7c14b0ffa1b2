fun parseAsync(text: String, callback: (Result<Int>) -> Unit) {
    thread { callback(runCatching { text.toInt() }) }
}

suspend fun parse(text: String): Int = suspendCoroutine { cont ->
    parseAsync(text) { cont.resumeWith(it) }
}

runBlocking {
    println(parse("40") + parse("2"))
}

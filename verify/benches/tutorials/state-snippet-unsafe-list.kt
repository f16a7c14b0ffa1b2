val plain = mutableListOf<Int>()
val safe = java.util.Collections.synchronizedList(mutableListOf<Int>())
runBlocking(Dispatchers.Default) {
    repeat(5000) { i ->
        launch {
            runCatching { plain.add(i) }
            safe.add(i)
        }
    }
}
println("plain=${plain.size} safe=${safe.size}")

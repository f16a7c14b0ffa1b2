val countdown = (3 downTo 1).asFlow()
    .onEach { delay(1000) }
    .onStart { println("Get ready") }
    .onCompletion { println("Go!") }

countdown.collect { seconds ->
    println("$seconds...")
}

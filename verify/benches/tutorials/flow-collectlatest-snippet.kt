runBlocking {
    flowOf("sepia", "mono", "vivid")
        .onEach { delay(100) }
        .collectLatest { filter ->
            println("Rendering $filter")
            delay(240)
            println("Finished $filter")
        }
}

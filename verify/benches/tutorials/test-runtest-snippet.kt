runTest {
    val results = Channel<Int>()
    backgroundScope.launch {
        var n = 1
        while (true) { delay(1_000); results.send(n); n *= 3 }
    }
    assertEquals(listOf(1, 3, 9), List(3) { results.receive() })
    println("virtual time: $currentTime")
}

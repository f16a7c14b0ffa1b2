runBlocking {
    var attempts = 0
    val found = withTimeoutOrNull(1000) {
        while (attempts < 50) {
            attempts++
            delay(150)
        }
        true
    }
    println("found=$found after $attempts attempts")
}

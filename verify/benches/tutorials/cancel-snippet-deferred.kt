val answer = async {
    delay(2000)
    "too late"
}
delay(100)
answer.cancel()
try {
    println(answer.await())
} catch (e: CancellationException) {
    println("await() throws once the Deferred is cancelled")
}

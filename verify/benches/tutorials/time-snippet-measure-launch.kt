val wrong = measureTimeMillis {
    launch { delay(500) }
}
val right = measureTimeMillis {
    launch { delay(500) }.join()
}
println("without join: $wrong ms")
println("with join: $right ms")

val turns = iterator {
    while (true) {
        yield("white")
        yield("black")
    }
}
repeat(5) { move ->
    println("Move ${move + 1}: ${turns.next()}")
}

val inbox = Channel<String>(Channel.UNLIMITED)
inbox.trySend("bill")
inbox.trySend("postcard")

// drain whatever is there without suspending
val letters = generateSequence { inbox.tryReceive().getOrNull() }.toList()
println(letters)
println(inbox.tryReceive().isFailure)

val scheduler = TestCoroutineScheduler()
val scope = CoroutineScope(StandardTestDispatcher(scheduler))

scope.launch {
    delay(2_000)
    println("fired at ${scheduler.currentTime}")
}
scheduler.advanceTimeBy(1_500)
println("now ${scheduler.currentTime}")
scheduler.advanceUntilIdle()

val refreshing = Mutex()
repeat(3) { click ->
    launch {
        if (!refreshing.tryLock()) {
            println("click $click ignored")
            return@launch
        }
        try {
            delay(300)
            println("click $click refreshed the page")
        } finally {
            refreshing.unlock()
        }
    }
}

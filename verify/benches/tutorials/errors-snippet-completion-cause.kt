supervisorScope {
    val job = launch(CoroutineExceptionHandler { _, _ -> }) {
        delay(50)
        throw RuntimeException("disk full")
    }
    job.invokeOnCompletion { cause ->
        when (cause) {
            null -> println("ok")
            is CancellationException -> println("cancelled")
            else -> println("failed: ${cause.message}")
        }
    }
}

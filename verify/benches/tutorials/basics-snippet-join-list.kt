val jobs = mutableListOf<Job>()
for (i in 1..4) {
    jobs += GlobalScope.launch {
        delay(i * 150L)
        println("upload $i finished")
    }
}
runBlocking { jobs.joinAll() }
println("all uploads finished")

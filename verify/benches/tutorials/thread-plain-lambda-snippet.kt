var answer: String? = null
val t = Thread {
    Thread.sleep(200)
    answer = "computed in the background"
}
t.start()
println(answer) // still null
t.join()
println(answer)

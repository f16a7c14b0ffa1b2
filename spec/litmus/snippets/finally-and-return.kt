// Return, break and throw through finally blocks that suspend.
import kotlinx.coroutines.*
import java.io.IOException

suspend fun overridden(): String {
    try {
        throw IOException("lost")
    } finally {
        yield()
        return "finally wins"
    }
}

suspend fun kept(): Int {
    var n = 1
    try { return n } finally { n = 2; delay(1); println("n=$n") }
}

fun main() = runBlocking {
    println(overridden())
    println(kept())
    for (i in 0..<3) {
        try {
            try { if (i == 0) continue; if (i == 1) break } finally { yield(); print("inner$i ") }
        } finally {
            println("outer$i")
        }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "finally wins"
// stdout: "n=2"
// stdout: "1"
// stdout: "inner0 outer0"
// stdout: "inner1 outer1"
// exit: 0

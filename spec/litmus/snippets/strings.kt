// Templates, escapes, raw strings and other scripts.
import kotlinx.coroutines.*

fun main() {
    val 名前 = "世界"
    val `odd name` = null
    println("héllo, $名前! ${"nested ${"deep $名前"}"} \$5 $ \"q\" \\ \u00e9\t| $`odd name`")
    println("""raw \n "$名前"""")
    println("a" + 1 + null + true + listOf(Unit) + (1 to "x") + "😀".length)
    print("two\nlines ")
    println("-".repeat(3) + "Mixed".uppercase() + "Mixed".lowercase())
    println("${"abc".contains("b")} ${"bc" in "abc"} ${"abc".endsWith("c")} ${"".isEmpty()} ${"x".isNotEmpty()}")
    val missing: String? = null
    println("${missing?.length} ${missing.isNullOrEmpty()} [${missing.orEmpty()}] ${missing.toString()} ${"// not /* a comment"}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "héllo, 世界! nested deep 世界 $5 $ \"q\" \\ é\u0009| null"
// stdout: "raw \\n \"世界\""
// stdout: "a1nulltrue[kotlin.Unit](1, x)2"
// stdout: "two"
// stdout: "lines ---MIXEDmixed"
// stdout: "true true true true true"
// stdout: "null true [] null // not /* a comment"
// exit: 0

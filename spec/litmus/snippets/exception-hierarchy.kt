// The JVM's exception classes, and which catch clause takes each.
import kotlinx.coroutines.*
import java.io.IOException
import java.io.*
import java.net.*
import java.util.concurrent.ExecutionException
import java.util.concurrent.RejectedExecutionException
import java.util.concurrent.TimeoutException

fun main() {
    val all = listOf(
        Throwable(), Error(), AssertionError(), NotImplementedError(), InternalError(), OutOfMemoryError(), StackOverflowError(),
        InterruptedException(), TimeoutException(), ExecutionException(Error("inner")), IllegalAccessException(), ClassNotFoundException(),
        EOFException(), FileNotFoundException(), SocketTimeoutException(), ConnectException(), UnknownHostException(),
        ArithmeticException(), ClassCastException(), ConcurrentModificationException(), NumberFormatException(),
        ArrayIndexOutOfBoundsException(), NoSuchElementException(), KotlinNullPointerException(), RejectedExecutionException(),
        SecurityException(), UnsupportedOperationException(), CancellationException(),
    )
    for (e in all) {
        val clause = try { throw e }
        catch (_: VirtualMachineError) { "VirtualMachineError" }
        catch (_: Error) { "Error" }
        catch (_: InterruptedIOException) { "InterruptedIO" }
        catch (_: SocketException) { "Socket" }
        catch (_: IOException) { "IO" }
        catch (_: IllegalArgumentException) { "IllegalArgument" }
        catch (_: IllegalStateException) { "IllegalState" }
        catch (_: IndexOutOfBoundsException) { "IndexOutOfBounds" }
        catch (_: NullPointerException) { "NullPointer" }
        catch (_: RuntimeException) { "Runtime" }
        catch (_: ReflectiveOperationException) { "Reflective" }
        catch (_: Exception) { "Exception" }
        catch (_: Throwable) { "Throwable" }
        println("$e: $clause")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "java.lang.Throwable: Throwable"
// stdout: "java.lang.Error: Error"
// stdout: "java.lang.AssertionError: Error"
// stdout: "kotlin.NotImplementedError: An operation is not implemented.: Error"
// stdout: "java.lang.InternalError: VirtualMachineError"
// stdout: "java.lang.OutOfMemoryError: VirtualMachineError"
// stdout: "java.lang.StackOverflowError: VirtualMachineError"
// stdout: "java.lang.InterruptedException: Exception"
// stdout: "java.util.concurrent.TimeoutException: Exception"
// stdout: "java.util.concurrent.ExecutionException: java.lang.Error: inner: Exception"
// stdout: "java.lang.IllegalAccessException: Reflective"
// stdout: "java.lang.ClassNotFoundException: Reflective"
// stdout: "java.io.EOFException: IO"
// stdout: "java.io.FileNotFoundException: IO"
// stdout: "java.net.SocketTimeoutException: InterruptedIO"
// stdout: "java.net.ConnectException: Socket"
// stdout: "java.net.UnknownHostException: IO"
// stdout: "java.lang.ArithmeticException: Runtime"
// stdout: "java.lang.ClassCastException: Runtime"
// stdout: "java.util.ConcurrentModificationException: Runtime"
// stdout: "java.lang.NumberFormatException: IllegalArgument"
// stdout: "java.lang.ArrayIndexOutOfBoundsException: IndexOutOfBounds"
// stdout: "java.util.NoSuchElementException: Runtime"
// stdout: "kotlin.KotlinNullPointerException: NullPointer"
// stdout: "java.util.concurrent.RejectedExecutionException: Runtime"
// stdout: "java.lang.SecurityException: Runtime"
// stdout: "java.lang.UnsupportedOperationException: Runtime"
// stdout: "java.util.concurrent.CancellationException: IllegalState"
// exit: 0

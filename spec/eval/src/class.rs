//! Exception classes, with the JVM's hierarchy.

/// An exception class: one of the constants here, or one that the program declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(u32);

macro_rules! built_in {
    ($($class:ident: $parent:ident = $name:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($class,)* }

        impl Class {
            $(#[doc = concat!("`", $name, "`")] pub const $class: Class = Class(Index::$class as u32);)*
        }

        const BUILT_IN: &[(&str, Class)] = &[$(($name, Class::$parent),)*];
    };
}

built_in! {
    THROWABLE: THROWABLE = "java.lang.Throwable",
    ERROR: THROWABLE = "java.lang.Error",
    ASSERTION: ERROR = "java.lang.AssertionError",
    ASSERTION_FAILED: ASSERTION = "org.opentest4j.AssertionFailedError",
    UNCOMPLETED_COROUTINES: ASSERTION = "kotlinx.coroutines.test.UncompletedCoroutinesError",
    COROUTINES_INTERNAL: ERROR = "kotlinx.coroutines.CoroutinesInternalError",
    NOT_IMPLEMENTED: ERROR = "kotlin.NotImplementedError",
    VIRTUAL_MACHINE: ERROR = "java.lang.VirtualMachineError",
    INTERNAL: VIRTUAL_MACHINE = "java.lang.InternalError",
    OUT_OF_MEMORY: VIRTUAL_MACHINE = "java.lang.OutOfMemoryError",
    STACK_OVERFLOW: VIRTUAL_MACHINE = "java.lang.StackOverflowError",
    EXCEPTION: THROWABLE = "java.lang.Exception",
    INTERRUPTED: EXCEPTION = "java.lang.InterruptedException",
    TIMEOUT: EXCEPTION = "java.util.concurrent.TimeoutException",
    EXECUTION: EXCEPTION = "java.util.concurrent.ExecutionException",
    REFLECTIVE: EXCEPTION = "java.lang.ReflectiveOperationException",
    ILLEGAL_ACCESS: REFLECTIVE = "java.lang.IllegalAccessException",
    CLASS_NOT_FOUND: REFLECTIVE = "java.lang.ClassNotFoundException",
    IO: EXCEPTION = "java.io.IOException",
    END_OF_FILE: IO = "java.io.EOFException",
    FILE_NOT_FOUND: IO = "java.io.FileNotFoundException",
    INTERRUPTED_IO: IO = "java.io.InterruptedIOException",
    SOCKET_TIMEOUT: INTERRUPTED_IO = "java.net.SocketTimeoutException",
    SOCKET: IO = "java.net.SocketException",
    CONNECT: SOCKET = "java.net.ConnectException",
    UNKNOWN_HOST: IO = "java.net.UnknownHostException",
    RUNTIME: EXCEPTION = "java.lang.RuntimeException",
    ARITHMETIC: RUNTIME = "java.lang.ArithmeticException",
    CLASS_CAST: RUNTIME = "java.lang.ClassCastException",
    CONCURRENT_MODIFICATION: RUNTIME = "java.util.ConcurrentModificationException",
    ILLEGAL_ARGUMENT: RUNTIME = "java.lang.IllegalArgumentException",
    NUMBER_FORMAT: ILLEGAL_ARGUMENT = "java.lang.NumberFormatException",
    INDEX_OUT_OF_BOUNDS: RUNTIME = "java.lang.IndexOutOfBoundsException",
    ARRAY_INDEX_OUT_OF_BOUNDS: INDEX_OUT_OF_BOUNDS = "java.lang.ArrayIndexOutOfBoundsException",
    NO_SUCH_ELEMENT: RUNTIME = "java.util.NoSuchElementException",
    NULL_POINTER: RUNTIME = "java.lang.NullPointerException",
    KOTLIN_NULL_POINTER: NULL_POINTER = "kotlin.KotlinNullPointerException",
    REJECTED_EXECUTION: RUNTIME = "java.util.concurrent.RejectedExecutionException",
    SECURITY: RUNTIME = "java.lang.SecurityException",
    UNINITIALIZED: RUNTIME = "kotlin.UninitializedPropertyAccessException",
    UNSUPPORTED_OPERATION: RUNTIME = "java.lang.UnsupportedOperationException",
    COMPLETION_HANDLER: RUNTIME = "kotlinx.coroutines.CompletionHandlerException",
    DIAGNOSTIC: RUNTIME = "kotlinx.coroutines.internal.DiagnosticCoroutineContextException",
    ILLEGAL_STATE: RUNTIME = "java.lang.IllegalStateException",
    CANCELLATION: ILLEGAL_STATE = "java.util.concurrent.CancellationException",
    JOB_CANCELLATION: CANCELLATION = "kotlinx.coroutines.JobCancellationException",
    TIMEOUT_CANCELLATION: CANCELLATION = "kotlinx.coroutines.TimeoutCancellationException",
}

/// The exception classes of one program.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    declared: Vec<(String, Class)>,
}

impl Classes {
    /// The built-in class with this simple name.
    pub fn built_in(simple_name: &str) -> Option<Class> {
        let index = BUILT_IN.iter().position(|(name, _)| {
            name.ends_with(simple_name) && name.rsplit('.').next() == Some(simple_name)
        })?;
        Some(Class(index as u32))
    }

    /// Adds a class, under the name that the JVM would give it.
    pub fn declare(&mut self, name: String, parent: Class) -> Class {
        self.declared.push((name, parent));
        Class((BUILT_IN.len() + self.declared.len() - 1) as u32)
    }

    /// The JVM's name, such as `java.io.IOException`.
    pub fn name(&self, class: Class) -> &str {
        self.entry(class).0
    }

    /// The name without its package or outer class.
    pub fn simple_name(&self, class: Class) -> &str {
        self.name(class).rsplit(['.', '$']).next().unwrap_or_default()
    }

    /// The superclass. `Throwable` has none.
    pub fn parent(&self, class: Class) -> Option<Class> {
        (class != Class::THROWABLE).then(|| self.entry(class).1)
    }

    /// Whether `class` is `ancestor` or inherits from it.
    pub fn is_a(&self, class: Class, ancestor: Class) -> bool {
        std::iter::successors(Some(class), |&class| self.parent(class))
            .any(|class| class == ancestor)
    }

    fn entry(&self, Class(index): Class) -> (&str, Class) {
        BUILT_IN.get(index as usize).copied().unwrap_or_else(|| {
            let (name, parent) = &self.declared[index as usize - BUILT_IN.len()];
            (name, *parent)
        })
    }
}

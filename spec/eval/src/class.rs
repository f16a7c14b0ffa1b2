//! Classes: the JVM's exceptions, and those that a program or the prelude declares.

use rustc_hash::FxHashMap;

/// A class or interface: one of the exceptions here, or one that is declared in Kotlin.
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
    STRING_INDEX_OUT_OF_BOUNDS: INDEX_OUT_OF_BOUNDS = "java.lang.StringIndexOutOfBoundsException",
    NO_SUCH_ELEMENT: RUNTIME = "java.util.NoSuchElementException",
    CLOSED_RECEIVE: NO_SUCH_ELEMENT = "kotlinx.coroutines.channels.ClosedReceiveChannelException",
    NULL_POINTER: RUNTIME = "java.lang.NullPointerException",
    KOTLIN_NULL_POINTER: NULL_POINTER = "kotlin.KotlinNullPointerException",
    REJECTED_EXECUTION: RUNTIME = "java.util.concurrent.RejectedExecutionException",
    SECURITY: RUNTIME = "java.lang.SecurityException",
    UNINITIALIZED: RUNTIME = "kotlin.UninitializedPropertyAccessException",
    UNSUPPORTED_OPERATION: RUNTIME = "java.lang.UnsupportedOperationException",
    COMPLETION_HANDLER: RUNTIME = "kotlinx.coroutines.CompletionHandlerException",
    DIAGNOSTIC: RUNTIME = "kotlinx.coroutines.internal.DiagnosticCoroutineContextException",
    UNDELIVERED_ELEMENT: RUNTIME = "kotlinx.coroutines.internal.UndeliveredElementException",
    ILLEGAL_STATE: RUNTIME = "java.lang.IllegalStateException",
    CLOSED_SEND: ILLEGAL_STATE = "kotlinx.coroutines.channels.ClosedSendChannelException",
    CANCELLATION: ILLEGAL_STATE = "java.util.concurrent.CancellationException",
    JOB_CANCELLATION: CANCELLATION = "kotlinx.coroutines.JobCancellationException",
    TIMEOUT_CANCELLATION: CANCELLATION = "kotlinx.coroutines.TimeoutCancellationException",
}

/// A function whose code depends on the class of its receiver. The reader numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Method(pub u32);

/// What a machine knows of a class that is declared in Kotlin.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The JVM's name. That of a local class depends on the file's name, and is not known.
    pub name: Option<String>,
    /// `KClass.simpleName`. An object expression has none.
    pub simple_name: Option<String>,
    /// Whether it only stands in for whichever class the JVM would use, so that a program must not see it.
    pub is_stand_in: bool,
    /// Every class and interface that it inherits from.
    pub ancestors: Vec<Class>,
    /// For an exception, the field that overrides `message`.
    pub message: Option<u32>,
    /// For an exception, the field that overrides `cause`.
    pub cause: Option<u32>,
}

/// The classes of one program, and their methods.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    declared: Vec<Declaration>,
    /// The function that each class runs for a method. Under `None` is the one for all other values.
    functions: FxHashMap<(Option<Class>, Method), u32>,
    /// `toString`, if the program has an exception that changes its own text.
    pub to_string: Option<Method>,
}

impl Class {
    /// Whether it is declared in Kotlin, and so is none of the constants here.
    pub fn is_declared(self) -> bool {
        self.0 as usize >= BUILT_IN.len()
    }

    /// The built-in exceptions, each after its superclass, with their simple names.
    pub fn built_in() -> impl Iterator<Item = (Class, &'static str)> {
        (0..).map(Class).zip(BUILT_IN.iter().map(|(name, _)| last_part(name)))
    }

    /// The superclass of a built-in exception. `Throwable` has none.
    pub fn parent(self) -> Option<Class> {
        BUILT_IN.get(self.0 as usize).map(|(_, parent)| *parent).filter(|parent| *parent != self)
    }

    pub(super) fn number(self) -> i32 {
        self.0 as i32
    }
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or_default()
}

impl Classes {
    /// Adds a class.
    pub fn declare(&mut self, declaration: Declaration) -> Class {
        self.declared.push(declaration);
        Class((BUILT_IN.len() + self.declared.len() - 1) as u32)
    }

    /// Has the instances of exactly this class run `function` for `method`. With no class, it is what
    /// every other value runs.
    pub fn implement(&mut self, class: Option<Class>, method: Method, function: u32) {
        self.functions.insert((class, method), function);
    }

    pub(super) fn function(&self, class: Option<Class>, method: Method) -> Option<u32> {
        self.functions
            .get(&(class, method))
            .or_else(|| self.functions.get(&(None, method)))
            .copied()
    }

    /// The declaration of a class that is not built in.
    pub fn declaration(&self, class: Class) -> Option<&Declaration> {
        self.declared.get((class.0 as usize).checked_sub(BUILT_IN.len())?)
    }

    /// The JVM's name, such as `java.io.IOException`, if it is known.
    pub fn name(&self, class: Class) -> Option<&str> {
        match self.declaration(class) {
            Some(declared) => declared.name.as_deref(),
            None => Some(BUILT_IN[class.0 as usize].0),
        }
    }

    /// The name without its package or outer class. It is empty for an object expression.
    pub fn simple_name(&self, class: Class) -> &str {
        match self.declaration(class) {
            Some(declared) => declared.simple_name.as_deref().unwrap_or_default(),
            None => last_part(BUILT_IN[class.0 as usize].0),
        }
    }

    /// Whether `class` is `ancestor` or inherits from it.
    pub fn is_a(&self, class: Class, ancestor: Class) -> bool {
        match self.declaration(class) {
            Some(declared) => class == ancestor || declared.ancestors.contains(&ancestor),
            None => std::iter::successors(Some(class), |it| it.parent()).any(|it| it == ancestor),
        }
    }
}

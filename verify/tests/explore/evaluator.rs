//! Where the evaluator stops a program. What it computes is in the litmus snippets.

use jobtree_eval::{FaultKind, MAX_VALUE_DEPTH, Machine, Step};
use jobtree_kotlin::read;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::Explorer;

/// `lie` passes any value off as any type. Kotlin would not compile it.
const DECLARATIONS: &str = "fun <T> lie(value: Any?): T = value
    val outside = { runBlocking { } }
    class Wrapper(val inner: Any) : Exception()";

/// Why these statements are stopped, if they are.
fn fault(statements: &str) -> Option<(FaultKind, String)> {
    let source = format!("{DECLARATIONS}\nfun main() = runBlocking<Unit> {{ {statements} }}");
    let program = read(&source).unwrap_or_else(|fault| panic!("{statements}: {fault}"));
    let fault = Explorer::new(&program, Freedom::default()).explore().err()?;
    Some((fault.kind, fault.message))
}

fn assert_stopped(kind: FaultKind, cases: &[(&str, &str)]) {
    for (statements, reason) in cases {
        let fault = fault(statements);
        let fits = fault.as_ref().is_some_and(|fault| fault.0 == kind && fault.1.contains(reason));
        assert!(fits, "{statements}: {fault:?}");
    }
}

#[test]
fn what_would_be_a_guess_is_refused() {
    assert_stopped(
        FaultKind::Refused,
        &[
            ("println(arrayOf(1))", "the text of an Array"),
            ("println({ 1 })", "the text of a lambda"),
            ("println(Dispatchers)", "the text of this library object"),
            ("println(CoroutineExceptionHandler { _, _ -> })", "the text of a CoroutineExce"),
            (r#""a" === "a""#, "the identity of a String"),
            ("listOf(1) === listOf(1)", "the identity of a List"),
            ("emptyArray<Int>() == emptyArray<Int>()", "the identity of an Array"),
            ("class A; println(listOf(A()))", "an object with no `toString`"),
            ("println(DurationUnit.DAYS.hashCode())", "the hash code of an object"),
            ("class A { override fun equals(other: Any?) = true }; setOf(A())", "the hash code of"),
            ("println(hashMapOf(1 to 1, 2 to 2))", "the order of a HashMap"),
            ("for (a in hashSetOf(1, 2).toSet()) println(a)", "the order of a HashMap"),
            ("fun f() { }; mutableListOf(::f).remove(::f)", "the identity of a lambda"),
            ("val f = { }; Runnable(f) == Runnable(f)", "the identity of a lambda"),
            ("class Local : Exception(); println(Local())", "the JVM's name of this class"),
            ("class Local : Exception(); throw Local()", "the text of this uncaught `Local`"),
            (
                "class A { fun f() = b.length; val a = f(); val b = \"\" }; A()",
                "before it is initialised",
            ),
            ("listOf(0.0) == listOf(-0.0)", "comparing NaN, or 0.0 with -0.0"),
            ("println(setOf(1)::class.simpleName)", "the class of an object"),
            ("1.1.pow(9)", "a `pow` that must round"),
            ("\"%e\".format(1.0)", "the format `%e`"),
            ("1.seconds / 3", "no whole number of milliseconds"),
            ("val f = { 1 }; f === f", "the identity of a lambda"),
            ("val s = CoroutineScope(Job()); s === s", "the identity of a CoroutineScope"),
            (r#"val c = CoroutineName("a"); c === c"#, "the identity of a CoroutineContext"),
            ("val c = Job() + Dispatchers.IO; c === c", "the identity of a CoroutineContext"),
            ("Duration.INFINITE - 1.days", "infinite durations"),
            ("1.days - Duration.INFINITE", "infinite durations"),
            ("Duration.INFINITE * 0", "infinite durations"),
            ("(Long.MAX_VALUE / 2).milliseconds", "infinite durations"),
            ("withContext(Dispatchers.IO) { outside() }", "nested `runBlocking`"),
            ("NonCancellable.join()", "not supported on `NonCancellable`"),
        ],
    );
    assert_eq!(fault("(Long.MAX_VALUE / 2 - 1).milliseconds"), None);
}

/// Each comment is what Kotlin 2.3.21 gave.
#[test]
fn what_depends_on_the_compiler_or_the_jvm_is_refused() {
    let (fails, may_fail) = ("a cast that fails", "a cast that may fail");
    let width = "cannot tell whether this integer literal is an Int or a Long";
    let unchecked = "fun <T> force(value: Any?): T = value as T\n";
    assert_stopped(
        FaultKind::Refused,
        &[
            // NullPointerException
            ("lie<Any?>(null) as Any", fails),
            // ClassCastException
            ("lie<Any>(1) as CharSequence", fails),
            ("lie<Any>(1) as Duration", fails),
            ("lie<Any>(1) as Result<*>", fails),
            ("lie<Any>(1..2) as Collection<*>", fails),
            ("lie<Any>(Dispatchers.IO) as CoroutineName", fails),
            ("lie<Any>(1) as Nothing?", fails),
            (r#"lie<Any>("a") as Number"#, fails),
            ("lie<Any>(1) as MutableList<*>", may_fail),
            ("lie<Any>(1) as () -> Int", may_fail),
            ("lie<Any>(1) as AtomicInteger", may_fail),
            (&format!("{unchecked} val s: String = force(1)"), fails),
            ("for (s in lie<Any>(listOf(1)) as List<String>) println(s)", fails),
            // false, in a coroutine
            ("lie<Any>(1) === lie<Any>(1)", "the identity of an Int"),
            ("AtomicReference(1000).compareAndSet(1000, 1)", "the identity of an Int"),
            ("AtomicReference(1.seconds).compareAndSet(1.seconds, 2.seconds)", "of a Duration"),
            // true
            ("fun make() = { 1 }\n mutableListOf(make()).remove(make())", "of a lambda"),
            ("mutableListOf(mutableListOf(1)).remove(listOf(1))", "a MutableList inside"),
            // The literal is a Long.
            ("val n = 1; val a = if (!isActive) n else if (isActive) 3 else 2L", width),
            ("var a: Any? = 1; a = 2L; val b = if (isActive) 1 else a", width),
            ("awaitAll(async { 1 }, async { 2L })", width),
            // It is an Int.
            ("listOf(async { 1 }, async { 2L })", width),
        ],
    );
}

#[test]
fn a_value_of_the_wrong_kind_is_refused_by_name() {
    assert_stopped(
        FaultKind::Refused,
        &[
            ("lie<String>(1).length", "this cannot be applied to an Int"),
            ("lie<String>(listOf(1)).uppercase()", "expected a String, but the value is a List"),
            (r#"lie<List<Int>>("a").toList()"#, "expected a List, but the value is a String"),
            ("lie<List<Int>>(1 to 2).size", "expected a List, but the value is a Pair"),
            (r#"listOf(1, "a").sorted()"#, "expected a number, but the value is a String"),
            ("lie<Job>(null).start()", "expected a Job, but the value is null"),
            ("lie<Deferred<Int>>(Job()).await()", "a Deferred, but the value is a CompletableJob"),
            ("lie<CompletableJob>(launch { }).complete()", "a completable job, but the value is"),
            ("lie<CoroutineScope>(Job()).launch { }", "expected a CoroutineScope"),
            ("Job().cancel(lie<CancellationException>(Error()))", "a CancellationException, but"),
            ("lie<CoroutineName>(Dispatchers.IO).name", "expected a CoroutineName"),
            (r#"lie<CoroutineName>(CoroutineName("a") + Job()).name"#, "expected a CoroutineName"),
            ("lie<(Int) -> Int>({ 1 })(2)", "a lambda that takes 0 values is given 1"),
        ],
    );
}

#[test]
fn every_way_to_nest_a_value_stops_at_the_limit() {
    for wrap in [
        "listOf(a)",
        "a to 1",
        "List(1) { a }",
        "mutableListOf<Any>().apply { add(a) }.toList()",
        "mutableListOf<Any>(1).apply { set(0, a) }.toList()",
        "{ a }",
        "Wrapper(a)",
        "CoroutineExceptionHandler { _, _ -> a }",
    ] {
        let nest = |depth: u32| {
            fault(&format!("var all: Any = 0; repeat({depth}) {{ val a = all; all = {wrap} }}"))
        };
        assert_eq!(nest(MAX_VALUE_DEPTH), None, "{wrap}");
        let limit = "this value nests deeper than the limit of 1000".to_owned();
        assert_eq!(nest(MAX_VALUE_DEPTH + 1), Some((FaultKind::Limit, limit)), "{wrap}");
    }
}

#[test]
fn a_list_or_string_stops_at_the_limit_of_length() {
    let longest = r#"val s = "a".repeat(1000).repeat(1000).repeat(10)"#;
    assert_eq!(fault(longest), None);
    let limit = "longer than the limit of 10000000";
    assert_stopped(
        FaultKind::Limit,
        &[
            (&format!("{longest}; s + 1"), limit),
            (&format!("{longest}; listOf(1, 2).joinToString(s)"), limit),
            ("(0..10_000_000).toList()", limit),
            (r#""ΐ".repeat(2000).repeat(1000).uppercase()"#, limit),
        ],
    );
}

#[test]
fn a_value_that_shares_its_parts_stops_at_the_limit_of_size() {
    for double in ["a to a", "{ a; b }", "awaitAll(CompletableDeferred(a), CompletableDeferred(a))"]
    {
        let grow = |times: u32| {
            fault(&format!(
                "var all: Any = 0; repeat({times}) {{ val a = all; val b = all; all = {double} }}"
            ))
        };
        assert_eq!(grow(24), None, "{double}");
        let (kind, message) = grow(25).expect(double);
        assert!(kind == FaultKind::Limit && message.contains("limit of 1000000000 bytes"));
    }
}

/// Otherwise a loop over long values could run for hours within the limit of steps.
#[test]
fn work_on_a_long_value_takes_steps_in_proportion() {
    let steps = |expression: &str, length: usize| {
        let source = format!(
            r#"fun main() {{ val s = "{}"; val n = {length}; {expression} }}"#,
            "a".repeat(length)
        );
        let (program, mut fuel) = (read(&source).unwrap(), u64::MAX);
        let step = Machine::main(&program).run(&program, &mut fuel);
        assert!(matches!(step, Ok(Step::Done(Ok(_)))), "{expression}: {step:?}");
        u64::MAX - fuel
    };
    for (expression, for_64_more) in [
        ("s.length", 16),
        ("s == s", 1),
        ("s < s", 16),
        ("0 in (1..n).toList()", 128 + 64),
        (r#""ab$s""#, 4),
        ("listOf(s, s).joinToString()", 3 * 8),
        ("listOf(1, 2).joinToString(s)", 8 + 4),
        ("(1..n).toList()", 128),
        ("(1..n).toList().let { it == it }", 128 + 64),
    ] {
        assert_eq!(steps(expression, 128) - steps(expression, 64), for_64_more, "{expression}");
    }
}

use arbitrary::Unstructured;

use super::*;

fn samples(count: u64, profile: Profile) -> impl Iterator<Item = Scenario> {
    (0..count).map(move |seed| Scenario::random(&mut fastrand::Rng::with_seed(seed), profile))
}

fn with_threads() -> Profile {
    Profile { threads: true, ..Profile::default() }
}

fn with_queues() -> Profile {
    Profile { queues: true, ..Profile::default() }
}

fn read(body: &str) -> Result<Scenario, Invalid> {
    Scenario::from_json(&format!(r#"{{"version": 1, "body": [{body}]}}"#))
}

#[test]
fn json_round_trips() {
    for scenario in samples(300, with_threads()).chain(samples(300, with_queues())) {
        assert_eq!(Scenario::from_json(&scenario.to_json()), Ok(scenario));
    }
}

/// Sorted keys put each `body` before its `do`, and before the `version`.
#[test]
fn the_order_of_keys_does_not_matter() {
    for scenario in samples(100, with_threads()) {
        let sorted = serde_json::to_value(&scenario).unwrap().to_string();
        assert!(sorted.starts_with(r#"{"body""#));
        assert_eq!(Scenario::from_json(&sorted), Ok(scenario));
    }
}

#[test]
fn any_bytes_give_a_scenario_of_bounded_size() {
    let generate =
        |bytes: &[u8]| Scenario::generate(&mut Unstructured::new(bytes), Profile::default());
    assert_eq!(generate(&[]).body(), []);
    for byte in 0..=u8::MAX {
        let scenario = generate(&[byte; 10_000]);
        assert!(scenario.statements().len() <= 2 * usize::from(Profile::default().size), "{byte}");
    }
}

#[test]
fn generated_scenarios_use_the_whole_vocabulary() {
    let profile = Profile { patterns: true, ..with_threads() };
    let text: String = samples(500, profile).map(|scenario| scenario.to_kotlin()).collect();
    let words = "launch async LAZY ATOMIC UNDISPATCHED coroutineScope supervisorScope withContext( withTimeout( \
        withTimeoutOrNull( GlobalScope. CoroutineScope( delay( yield() awaitCancellation() ensureActive() Job(j \
        SupervisorJob( CompletableDeferred NonCancellable .start() .cancel() .cancel(C .join() cancelAndJoin \
        cancelChildren .complete() completeExceptionally .await() awaitAll joinAll invokeOnCompletion .dispose() \
        children.count() [CoroutineName] CoroutineName( CoroutineExceptionHandler Unconfined Dispatchers.IO \
        (Dispatchers.Default limitedParallelism finally shared .fold(";
    for word in words.split_whitespace() {
        assert!(text.contains(word), "{word}");
    }
}

/// Poorer scenarios would pass every check that they feed, so only their size shows the loss.
/// Stored tokens also need each seed to keep its scenario.
#[test]
fn the_generator_keeps_its_yield() {
    let sizes = [Profile::default(), with_threads()].map(|profile| {
        let scenarios: Vec<_> = samples(300, profile).collect();
        let total = |size: fn(&Scenario) -> usize| scenarios.iter().map(size).sum::<usize>();
        [
            total(|it| it.statements().len()),
            total(|it| it.to_json().len()),
            total(|it| it.to_kotlin().len()),
        ]
    });
    assert_eq!(
        (Profile::default().bytes(), sizes),
        (768, [[11_200, 762_919, 1_317_762], [11_089, 760_154, 1_328_565]])
    );
}

#[test]
fn a_profile_holds_for_its_scenarios_and_their_simplifications() {
    let profile = Profile { throwing_handlers: false, ..Profile::default() };
    for scenario in
        samples(100, profile).flat_map(|scenario| scenario.simpler().into_iter().chain([scenario]))
    {
        for Statement { action, .. } in scenario.statements() {
            let dispatcher = action.context().and_then(|context| context.dispatcher);
            assert!(matches!(dispatcher, None | Some(Dispatcher::Unconfined)));
            if let Action::Launch(coroutine) | Action::Async(coroutine) = action {
                assert!(coroutine.on != Receiver::Global || dispatcher.is_some());
            }
        }
    }
    for scenario in samples(300, profile) {
        for statement in scenario.statements() {
            if let Action::OnCompletion { body, .. } = &statement.action {
                assert!(!body.iter().any(|inner| matches!(inner.action, Action::Throw { .. })));
            }
        }
    }
}

#[test]
fn a_bad_statement_on_a_queue_is_refused_with_its_place() {
    let made = r#"{"id": 1, "do": "new_semaphore", "permits": 1}, {"id": 2, "do": "new_channel"}"#;
    let cases = [
        (r#""new_semaphore", "permits": 0"#, "a semaphore needs a permit"),
        (r#""acquire", "lock": 1, "owner": "first""#, "no mutex with id 1 is in sight"),
        (r#""release", "lock": 2"#, "no semaphore or mutex with id 2 is in sight"),
        (r#""send", "channel": 1"#, "no channel with id 1 is in sight"),
        (r#""join", "job": 2"#, "no job with id 2 is in sight"),
        (r#""select", "clauses": []"#, "a select needs a clause"),
        (r#""select", "clauses": [{"send": 2}, {"receive": 2}]"#, "two clauses wait for 2"),
        (r#""new_channel", "size": 1"#, "unknown field `size`"),
    ];
    for (statement, reason) in cases {
        let fault = read(&format!(r#"{made}, {{"id": 3, "do": {statement}}}"#)).unwrap_err();
        assert!(fault.to_string().starts_with(&format!("statement 3: {reason}")), "{fault}");
    }
}

#[test]
fn shrinking_leaves_only_what_matters() {
    let disposes = |scenario: &Scenario| scenario.to_json().contains("dispose");
    let sizes: Vec<_> = (samples(100, with_threads()).filter(disposes))
        .map(|scenario| scenario.shrink(disposes).statements().len())
        .collect();
    // A handler, its disposal, and at most the job that it is on and that job's enclosing scope.
    assert!(sizes.len() > 5 && sizes.iter().all(|size| (2..=4).contains(size)), "{sizes:?}");
}

#[test]
fn each_statement_has_its_own_simpler_forms() {
    let cases: &[(&str, &[&str])] = &[
        (r#""do": "delay", "millis": 5"#, &[r#""do": "yield""#]),
        (
            r#""do": "throw", "exception": "cancellation""#,
            &[r#""do": "throw", "exception": "failure""#],
        ),
        (r#""do": "new_job", "kind": "job", "parent": 1"#, &[r#""do": "new_job", "kind": "job""#]),
        (
            r#""do": "cancel", "job": 1, "named": true"#,
            &[r#""do": "cancel", "job": 1, "named": false"#],
        ),
        (
            r#""do": "cancel_and_join", "job": 1"#,
            &[r#""do": "cancel", "job": 1, "named": false"#, r#""do": "join", "job": 1"#],
        ),
        (r#""do": "await", "job": 1"#, &[r#""do": "join", "job": 1"#]),
        (
            r#""do": "join_all", "jobs": [0, 1]"#,
            &[r#""do": "join", "job": 0"#, r#""do": "join", "job": 1"#],
        ),
        (
            r#""do": "await_all", "jobs": [1]"#,
            &[r#""do": "await_all", "jobs": []"#, r#""do": "await", "job": 1"#],
        ),
        (
            r#""do": "async", "start": "lazy""#,
            &[r#""do": "async""#, r#""do": "launch", "start": "lazy""#],
        ),
        (r#""do": "launch", "context": {"dispatcher": "io"}"#, &[r#""do": "launch""#]),
        (r#""do": "launch", "context": {"handler": "throw"}"#, &[r#""do": "launch""#]),
        (r#""do": "launch", "context": {"parent": "non_cancellable"}"#, &[r#""do": "launch""#]),
        (
            r#""do": "launch", "on": "global", "context": {"dispatcher": "io", "named": true}"#,
            &[
                r#""do": "launch", "context": {"dispatcher": "io", "named": true}"#,
                r#""do": "launch", "on": "global", "context": {"dispatcher": "io"}"#,
            ],
        ),
        (
            r#""do": "scope", "kind": {"with_context": {"named": true}}, "body": []"#,
            &[
                r#""do": "scope", "kind": "coroutine_scope", "body": []"#,
                r#""do": "scope", "kind": {"with_context": {}}, "body": []"#,
            ],
        ),
        (
            r#""do": "try", "body": [], "catch": {"class": "any", "rethrow": true}, "finally": []"#,
            &[
                r#""do": "try", "body": [], "finally": []"#,
                r#""do": "try", "body": [], "catch": {"class": "any", "rethrow": false}, "finally": []"#,
            ],
        ),
        (
            r#""do": "on_completion", "job": 1, "body": [{"id": 3, "do": "print"}]"#,
            &[r#""do": "on_completion", "job": 1, "body": []"#],
        ),
    ];
    let after_an_async = |action: &&str| {
        read(&format!(r#"{{"id": 1, "do": "async"}}, {{"id": 2, {action}}}"#)).unwrap()
    };
    for (action, forms) in cases {
        let mut simpler = after_an_async(action).simpler();
        simpler.retain(|it| {
            matches!(
                it.body(),
                [Statement { action: Action::Async(_), .. }, Statement { id: Id(2), .. }]
            )
        });
        assert_eq!(simpler, Vec::from_iter(forms.iter().map(after_an_async)), "{action}");
    }
}

#[test]
fn a_block_can_give_way_to_its_statements() {
    let inner = r#"{"id": 2, "do": "yield"}"#;
    let simpler =
        read(&format!(r#"{{"id": 1, "do": "launch", "body": [{inner}]}}"#)).unwrap().simpler();
    assert_eq!(
        simpler,
        ["", inner, r#"{"id": 1, "do": "launch"}"#].map(|body| read(body).unwrap())
    );
    assert_eq!(read(inner).unwrap().simpler(), [read("").unwrap()]);
}

#[test]
fn a_scenario_prints_as_kotlin() {
    let scenario = read(
        r#"{"id": 1, "do": "new_job", "kind": "completable_deferred", "parent": 0},
           {"id": 2, "do": "async", "start": "lazy", "context": {"parent": {"job": 1}, "named": true}, "body": [
               {"id": 3, "do": "try", "body": [{"id": 4, "do": "cancel", "job": 2, "named": false}], "finally": []}]},
           {"id": 5, "do": "complete", "job": 1}"#,
    );
    let expected = r#"import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val j0 = coroutineContext.job
    val j1 = CompletableDeferred<Int>(j0)
    val j2 = async(j1 + CoroutineName("n2"), start = CoroutineStart.LAZY) {
        val j2 = coroutineContext.job
        try {
            j2.cancel()
        } finally {
        }
        2
    }
    println("5 returned ${j1.complete(5)}")
}
"#;
    assert_eq!(scenario.unwrap().to_kotlin(), expected);
}

#[test]
fn invalid_scenarios_are_refused_with_the_reason() {
    let launch = r#"{"id": 1, "do": "launch", "body": [{"id": 2, "do": "launch"}]}"#;
    let cases = [
        (format!(r#"{launch}, {{"id": 2, "do": "yield"}}"#), "statement 2: that id is taken"),
        (
            format!(r#"{launch}, {{"id": 3, "do": "join", "job": 2}}"#),
            "statement 3: no job with id 2 is in sight",
        ),
        (
            format!(r#"{launch}, {{"id": 3, "do": "await", "job": 1}}"#),
            "statement 3: no deferred with id 1",
        ),
        (
            r#"{"id": 1, "do": "on_completion", "job": 0, "body": [{"id": 2, "do": "yield"}]}"#
                .into(),
            "cannot suspend",
        ),
        (
            format!(r#"{launch}, {{"id": 3, "do": "await_all", "jobs": [1]}}"#),
            "no deferred with id 1",
        ),
        (r#"{"id": 1, "do": "join_all", "jobs": [0, 9]}"#.into(), "no job with id 9"),
        (r#"{"id": 1, "do": "complete", "job": 0}"#.into(), "no bodiless job with id 0"),
        (r#"{"id": 1, "do": "dispose", "handler": 0}"#.into(), "no handler with id 0"),
        (
            format!(r#"{launch}, {{"id": 3, "do": "async", "on": {{"enclosing": 1}}}}"#),
            "no enclosing scope with id 1",
        ),
        (r#"{"id": 1, "do": "launch", "strat": "lazy"}"#.into(), "unknown field `strat`"),
        (r#"{"id": 1, "do": "fork"}"#.into(), "unknown variant `fork`"),
        (r#"{"id": 1, "do": "launch", "finally": []}"#.into(), "unknown field `finally`"),
        (r#"{"id": 1, "do": "join", "job": 0, "body": []}"#.into(), "unknown field `body`"),
        (r#"{"id": 1, "do": "try", "body": []}"#.into(), "missing field `finally`"),
        (r#"{"do": "yield"}"#.into(), "missing field `id`"),
        (
            r#"{"id": 1, "do": "launch", "body": [{"id": 2, "do": "join"}]}"#.into(),
            "statement 2: missing field `job`",
        ),
    ];
    for (body, reason) in cases {
        let fault = read(&body).unwrap_err().to_string();
        assert!(fault.contains(reason), "{fault}");
    }
    for (json, reason) in [
        (r#"{"body": [{"id": 1, "do": "fork"}], "version": 2}"#, "the scenario has version 2"),
        (r#"{"version": 2, "body": [{"id": 1, "do": "fork"}]}"#, "the scenario has version 2"),
        (r#"{"body": []}"#, "missing field `version`"),
        (r#"{"version": 1}"#, "missing field `body`"),
        (r#"{"version": 1, "body": [], "version": 1}"#, "duplicate field `version`"),
        (r#"{"body": [], "version": 1, "body": []}"#, "duplicate field `body`"),
    ] {
        let fault = Scenario::from_json(json).unwrap_err().to_string();
        assert!(fault.starts_with(reason), "{fault}");
    }
}

#[test]
fn a_restricted_scenario_is_valid_and_needs_no_other_feature() {
    let profile = Profile { patterns: true, ..with_threads() };
    let mut needed = Features::new();
    let scenarios = samples(400, profile).chain(samples(200, with_queues()));
    for (index, scenario) in scenarios.enumerate() {
        assert_eq!(scenario.clone().restricted(&scenario.features()), scenario);
        needed.extend(scenario.features());
        let is_kept = |(place, _): &(usize, &Feature)| (index + 1) % (place % 7 + 2) != 0;
        let some: Features =
            Feature::ALL.iter().enumerate().filter(is_kept).map(|it| *it.1).collect();
        let restricted = scenario.restricted(&some);
        assert!(restricted.features().is_subset(&some), "{}", restricted.to_kotlin());
        assert_eq!(Scenario::new(restricted.body().to_vec()), Ok(restricted));
    }
    let unused = &Features::from_iter(Feature::ALL.iter().copied()) - &needed;
    assert_eq!(
        unused,
        [Feature::Messages, Feature::Races, Feature::OnCancelling, Feature::Main].into()
    );
}

#[test]
fn a_builder_gives_up_its_arguments_and_other_statements_go() {
    let scenario = read(
        r#"{"id": 1, "do": "async", "start": "lazy", "body": [
               {"id": 2, "do": "cancel", "job": 1, "named": false}, {"id": 3, "do": "print"}]},
           {"id": 4, "do": "await", "job": 1}, {"id": 5, "do": "cancel", "job": 1, "named": true}"#,
    );
    let left = read(
        r#"{"id": 1, "do": "launch", "body": [{"id": 3, "do": "print"}]},
           {"id": 5, "do": "cancel", "job": 1, "named": false}"#,
    );
    assert_eq!(Ok(scenario.unwrap().restricted(&[Feature::Cancel].into())), left);
}

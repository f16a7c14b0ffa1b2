//! `Exception` among Rust's other error types, and the exceptions that one refers to.

use std::error::Error;
use std::io;

use crate::support::*;
use jobtree::*;

#[test]
fn the_question_mark_converts_any_error_and_downcast_gets_it_back() {
    let thrown = run_blocking(async |_| Ok("x".parse::<u8>()?)).unwrap_err();
    assert!(thrown.is::<std::num::ParseIntError>() && !thrown.is::<io::Error>());
    assert_eq!(thrown.kind(), ExceptionKind::Failure);
}

#[test]
fn a_round_trip_through_other_error_types_keeps_identity() {
    let cancellation = Exception::cancellation("stop");
    let boxed: Box<dyn Error + Send + Sync> = cancellation.clone().into();
    assert_eq!(boxed.to_string(), "stop");
    assert_eq!(Exception::from_boxed(boxed), cancellation);
    let wrapped = anyhow::Error::from(cancellation.clone()).context("while loading");
    assert_eq!(Exception::from_anyhow(wrapped), cancellation);
}

#[derive(Debug, thiserror::Error)]
enum Own {
    #[error("while loading")]
    Sourced(#[from] Exception),
    #[error(transparent)]
    Transparent(Exception),
}

const WRAPPERS: [fn(Exception) -> Own; 2] = [Own::Sourced, Own::Transparent];

#[test]
fn a_cancellation_inside_an_error_of_one_s_own_stays_itself() {
    for wrap in WRAPPERS {
        let slow = async move |_| Ok(delay(ms(9)).await.map_err(wrap)?);
        assert_eq!(
            VirtualTime::new().run(async |_| with_timeout_or_none(ms(1), slow).await),
            Ok(None)
        );

        let stop = Exception::cancellation("stop");
        assert_eq!(Exception::from_boxed(Box::new(wrap(stop.clone()))), stop);
        let annotated = anyhow::Error::new(wrap(stop.clone())).context("why");
        assert_eq!(Exception::from_anyhow(annotated), stop);
    }
}

#[test]
fn a_failure_inside_such_an_error_stays_a_failure_even_if_it_wraps_a_cancellation() {
    for wrap in WRAPPERS {
        let meant = Exception::new(wrap(Exception::cancellation("stop")));
        for failure in [Exception::msg("disk"), meant] {
            assert!(!failure.is_cancellation());
            assert!(Exception::from(wrap(failure)).is::<Own>());
        }
    }
    let wrapper = Exception::from(Own::from(Exception::msg("disk")));
    assert_eq!(without_locations(&wrapper), "Failure: while loading\n  caused by Failure: disk");
}

#[test]
fn an_anyhow_error_can_still_be_downcast() {
    let exception = Exception::from_anyhow(io::Error::other("disk").into());
    assert_eq!(exception.downcast_ref::<io::Error>().unwrap().to_string(), "disk");
}

#[test]
fn printing_ends_when_two_exceptions_suppress_each_other() {
    let (first, second) = (Exception::msg("a"), Exception::msg("b"));
    first.add_suppressed(second.clone());
    second.add_suppressed(first.clone());
    let expected = "Failure: a\n  suppressed Failure: b\n    suppressed Failure: a (shown above)";
    assert_eq!(without_locations(&first), expected);
}

#[test]
fn cancelling_with_a_failure_spares_the_parent() {
    let parent = CompletableJob::new();
    let (child, reason) = (CompletableJob::child_of(&parent), Exception::msg("why"));
    child.cancel_with(reason.clone());
    let exception = child.exception().unwrap();
    assert!(exception.is_cancellation() && parent.is_active());
    assert_eq!(exception.cause(), Some(&reason));
    assert_eq!(message(child.ensure_active()), "Job was cancelled");
}

#[derive(Debug, thiserror::Error)]
#[error("watched")]
struct Watched(std::sync::Arc<()>);

#[test]
fn exceptions_that_suppress_or_cause_each_other_are_freed() {
    type Link = fn(&Exception, &Exception);
    let links: [Link; 4] = [
        |a, b| (a.add_suppressed(b.clone()), b.add_suppressed(a.clone())).0,
        |a, _| {
            a.add_suppressed(Exception::from_parts(ExceptionKind::Failure, "b", Some(a.clone())))
        },
        |a, _| a.add_suppressed(Own::Sourced(a.clone()).into()),
        |a, b| {
            let c = Exception::msg("c");
            [(a, b), (b, &c), (&c, a)].into_iter().for_each(|(x, y)| x.add_suppressed(y.clone()));
        },
    ];
    for (case, link) in links.into_iter().enumerate() {
        let alive = std::sync::Arc::new(());
        let [a, b] = [(); 2].map(|()| Exception::new(Watched(alive.clone())));
        link(&a, &b);
        assert_eq!(a.suppressed().len(), 1, "case {case}");
        drop((a, b));
        assert_eq!(std::sync::Arc::strong_count(&alive), 1, "case {case}");
    }
}

/// Errors that hold exceptions which are not their source.
#[derive(Debug, thiserror::Error)]
enum Holder {
    #[error("in a field")]
    Field(Exception),
    #[error("in a list")]
    List(Vec<Exception>),
    #[error("beside a source")]
    Second { source: Exception, other: Exception },
    #[error("in a box")]
    Boxed(Box<dyn Error + Send + Sync>),
    #[error("in anyhow's error")]
    Anyhow(anyhow::Error),
    #[error("set later")]
    Later(std::sync::Mutex<Option<Exception>>),
}

#[test]
fn a_failure_is_freed_with_the_errors_that_hold_it_other_than_as_their_source() {
    let holders: [fn(Exception) -> Holder; 6] = [
        Holder::Field,
        |held| Holder::List(vec![Exception::msg("other"), held]),
        |other| Holder::Second { source: Exception::msg("rollback"), other },
        |held| Holder::Boxed(held.into()),
        |held| Holder::Anyhow(anyhow::Error::from(held).context("why")),
        |held| Holder::Field(Holder::Field(held).into()),
    ];
    let is_freed = |hold: fn(Exception) -> Holder| {
        let alive = std::sync::Arc::new(());
        let watched = Watched(alive.clone());
        let result = VirtualTime::new().run(async |scope| {
            // One error holds the failure itself, and the other a cancellation that it caused.
            scope.launch(async move |_| Ok(await_cancellation().await.map_err(hold)?));
            Ok(scope.spawn(async |_| Err::<(), _>(watched.into())).await.map_err(hold)?)
        });
        assert_eq!(result.unwrap_err().suppressed().len(), 2);
        std::sync::Arc::strong_count(&alive) == 1
    };
    assert_eq!(holders.map(is_freed), [true; 6]);
}

#[test]
fn the_copy_of_such_an_error_lists_what_the_error_held() {
    let [first, source, other] = ["first", "source", "other"].map(Exception::msg);
    let errors =
        [Holder::List(vec![first.clone(), other.clone()]), Holder::Second { source, other }];
    errors.into_iter().for_each(|error| first.add_suppressed(error.into()));
    let expected = "Failure: first
  suppressed Failure: in a list
    suppressed Failure: first (shown above)
    suppressed Failure: other
  suppressed Failure: beside a source
    suppressed Failure: other (shown above)
    caused by Failure: source";
    assert_eq!(without_locations(&first), expected);
}

#[test]
fn an_error_that_does_not_lead_back_is_suppressed_as_it_is() {
    let first = Exception::msg("first");
    first.add_suppressed(Holder::Field(Exception::msg("other")).into());
    assert!(first.suppressed()[0].is::<Holder>());
}

#[test]
fn an_error_that_its_maker_has_made_hold_itself_can_be_suppressed() {
    let (first, looped) = (Exception::msg("first"), Exception::new(Holder::Later(None.into())));
    let Some(Holder::Later(cell)) = looped.downcast_ref() else { unreachable!() };
    *cell.lock().unwrap() = Some(Holder::List(vec![looped.clone(), first.clone()]).into());
    first.add_suppressed(looped.clone());
    assert_eq!(first.suppressed(), std::slice::from_ref(&looped));
    cell.lock().unwrap().take();
}

#[test]
fn an_error_whose_debug_panics_is_suppressed_all_the_same() {
    #[derive(thiserror::Error)]
    #[error("unprintable")]
    struct Unprintable;

    impl std::fmt::Debug for Unprintable {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            Exception::msg("in Debug").raise()
        }
    }

    let first = Exception::msg("first");
    first.add_suppressed(Unprintable.into());
    assert_eq!(without_locations(&first), "Failure: first\n  suppressed Failure: unprintable");
}

/// How many exceptions `root` leads to, counting each path, up to `most`.
fn paths_from(root: Exception, most: usize) -> usize {
    let (mut open, mut count) = (vec![root], 0);
    while let Some(next) = open.pop().filter(|_| count < most) {
        open.extend(next.suppressed().into_iter().chain(next.cause().cloned()));
        count += 1;
    }
    count
}

#[test]
fn copies_that_keep_a_cycle_from_forming_do_not_multiply() {
    let result = run_blocking(async |scope| {
        for _ in 0..16 {
            let interrupted = |thrown| Exception::new(Own::Sourced(thrown));
            scope.launch(async move |_| await_cancellation().await.map_err(interrupted));
        }
        yield_now().await.and(fail::<()>("boom"))
    });
    assert_eq!(paths_from(result.unwrap_err(), 1_000), 1 + 16 * 3);
}

#[test]
fn two_cached_failures_do_not_grow_with_each_request_that_meets_both() {
    let cached = [Exception::msg("database"), Exception::msg("cache")];
    for request in 0..20 {
        let [first, second] = [request % 2, 1 - request % 2].map(|index| cached[index].clone());
        let result = run_blocking(async |scope| {
            scope.start(Start::Atomic).launch(async |_| Err(second));
            Err::<(), _>(first)
        });
        assert_eq!(result.unwrap_err().suppressed().len(), 1);
    }
}

#[test]
fn an_exception_says_where_it_was_raised() {
    let line_of = |result: Result<()>| {
        let exception = result.unwrap_err();
        let place = exception.location().unwrap();
        assert!(format!("{exception:?}").contains(&format!(", at {place}")), "{exception:?}");
        (place.file(), place.line())
    };
    let here = |line| (file!(), line);
    let time = VirtualTime::new();
    assert_eq!(line_of(Err(Exception::msg("boom"))), here(line!()));
    assert_eq!(line_of((|| Ok("x".parse::<u8>().map(drop)?))()), here(line!()));
    let never = async |_| await_cancellation().await;
    assert_eq!(line_of(time.run(|_| with_timeout(ms(1), never))), here(line!()));
    let (job, line) = (CompletableJob::new(), line!() + 1);
    job.cancel();
    assert_eq!(line_of(job.ensure_active()), here(line));
}

#[test]
fn context_survives_both_ways_between_anyhow_and_a_coroutine() {
    use anyhow::Context as _;
    let failed = run_blocking(async |scope| {
        let port = scope.spawn(async |_| Ok("x".parse::<u16>().context("reading the port")?));
        Ok(port.await.context("starting")?)
    });
    let error = anyhow::Error::from(failed.unwrap_err());
    assert_eq!(format!("{error:#}"), "starting: reading the port: invalid digit found in string");
}

#[test]
fn a_cancellation_keeps_its_context_and_still_cancels() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let job = Scope::global()
        .with(log.handler())
        .start(Start::Undispatched)
        .launch(async |_| Ok(await_cancellation::<()>().await.context("waiting")?));
    job.cancel();
    time.run_until_idle();
    assert!(job.exception().unwrap().is_cancellation() && log.take().is_empty());
}

#[test]
fn an_error_or_a_panic_whose_destructor_panics_is_dropped_quietly() {
    #[derive(Debug, thiserror::Error)]
    #[error("brittle")]
    struct Brittle;

    impl Drop for Brittle {
        fn drop(&mut self) {
            panic!("in a destructor");
        }
    }

    assert_eq!(Exception::catch(|| drop(Exception::from(Brittle))), Ok(()));
    let caught = Exception::catch::<()>(|| std::panic::panic_any(Brittle));
    assert_eq!(message(caught), "a panic without a message");
}

use std::error::Error;
use std::io;

use jobtree::*;
use jobtree_library_tests::*;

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
fn a_failure_inside_one_stays_a_failure_even_if_it_wraps_a_cancellation() {
    for wrap in WRAPPERS {
        let meant = Exception::new(wrap(Exception::cancellation("stop")));
        for failure in [Exception::msg("disk"), meant] {
            assert!(!failure.is_cancellation());
            assert!(Exception::from(wrap(failure)).is::<Own>());
        }
    }
    assert_eq!(
        format!("{:?}", Exception::from(Own::from(Exception::msg("disk")))),
        "Failure: while loading: disk"
    );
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
    assert_eq!(format!("{first:?}"), expected);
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

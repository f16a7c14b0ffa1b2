use super::{Bounds, KotlinPool, Pool, model_check};
use crate::Law;

const SMALL: Bounds = Bounds { core: 1, max: 2, tasks: 2, shutdown: false, refusals: 0 };

#[test]
fn every_law_of_the_protocol_fires() {
    let counts = model_check::<Pool>(Bounds { shutdown: true, refusals: 1, ..SMALL }).unwrap();
    use Law::*;
    let fired: Vec<_> = counts.fired.into_keys().collect();
    assert_eq!(fired, [Sched1, Sched6, Sched7, Sched8, Sched9, Sched10, Sched11]);
    assert!(counts.waiting > 0);
}

#[test]
fn kotlins_order_loses_a_wake_up_and_ours_does_not() {
    let broken = model_check::<KotlinPool>(SMALL).unwrap_err();
    assert_eq!(broken.message, "a CPU task is queued, a permit is free, and no worker will look");
    // Worker 1 keeps the permit until the woken worker 2 has tried for it for the last time.
    let end = broken.trace[broken.trace.len() - 6..].join(" ");
    assert!(end.starts_with("(2, TakePermit) (1, GiveBackToPark) (2, Search)"), "{end}");
    assert_eq!(model_check::<Pool>(SMALL).map(|counts| counts.states), Ok(1154));
}

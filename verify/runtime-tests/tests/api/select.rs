//! `select` and `race`: `SEL-1` to `SEL-3`, and `RUST-16`.

use std::future::pending;

use futures_util::FutureExt;
use jobtree::channel::{buffered, rendezvous, unlimited};
use jobtree::*;

use crate::support::*;

#[test]
fn the_first_ready_clause_wins_and_the_others_do_nothing() {
    let ((first, a), (second, b), (third, c)) = (unlimited(), unlimited(), unlimited());
    let mut source = Some(3);
    second.try_send(2).unwrap();
    let chosen = async {
        select! {
            _ = a.on_recv() => None,
            () = on_timeout(ms(0)), if false => None,
            number = b.on_recv() => number.unwrap(),
            _ = third.on_send(&mut source) => None,
        }
    };
    assert_eq!(chosen.now_or_never(), Some(Ok(Some(2))));
    first.try_send(1).unwrap();
    assert_eq!((source, a.try_recv(), c.would_wait()), (Some(3), Ok(1), true));
}

#[test]
fn a_select_that_is_dropped_after_a_clause_has_won_loses_no_element() {
    let ((sender, receiver), (out, _unread)) = (rendezvous(), rendezvous());
    let mut source = Some(2);
    let mut choice =
        Box::pin(select([out.on_send(&mut source).map(drop), receiver.on_recv().map(drop)]));
    assert!((&mut choice).now_or_never().is_none());
    sender.try_send(1).unwrap();
    drop(choice);
    assert_eq!((receiver.try_recv(), source), (Ok(1), Some(2)));
}

#[test]
fn jobs_and_timeouts_are_clauses_and_a_lazy_job_is_started() {
    let time = VirtualTime::new();
    let heard = time.run(async |scope| {
        let after = |time| {
            scope.start(Start::Lazy).spawn(async move |_| delay(ms(time)).await.map(|()| time))
        };
        let (slow, quick) = (after(30), after(10));
        let timeouts = || [20, 15].map(|time| on_timeout(ms(time)).map(move |()| Ok(time)));
        let first =
            select(timeouts().into_iter().chain([slow.on_await(), quick.on_await()])).await??;
        let second = select(timeouts().into_iter().chain([slow.on_await()])).await??;
        let third = select! { () = slow.on_join() => slow.await? }?;
        Ok([first, second, third])
    });
    assert_eq!((heard, time.elapsed()), (Ok([10, 15, 30]), ms(30)));
}

#[test]
fn an_unbiased_select_starves_no_clause_and_follows_the_seed() {
    let choices = |seed| {
        let choose = async || select! { unbiased; () = on_timeout(ms(0)) => 'a', () = on_timeout(ms(0)) => 'b' };
        VirtualTime::shuffled(seed).run(async |_| {
            let mut choices = String::new();
            for _ in 0..64 {
                choices.push(choose().await?);
            }
            Ok(choices)
        })
    };
    assert!((16..48).contains(&choices(1).unwrap().matches('a').count()));
    assert_eq!(choices(1), choices(1));
    assert_ne!(choices(1), choices(2));
}

#[test]
fn both_ends_of_one_channel_are_refused() {
    let ((sender, receiver), mut source) = (rendezvous(), Some(1));
    let refused = select([sender.on_send(&mut source).map(drop), receiver.on_recv().map(drop)]);
    assert_eq!(
        message(refused.now_or_never().unwrap()),
        "a select both sends to and receives from one channel"
    );
    assert_eq!(source, Some(1));
}

#[test]
fn a_condition_may_read_what_a_clause_borrows_and_one_clause_must_be_on() {
    let ((sender, _unread), (feed, receiver), mut held) = (rendezvous(), unlimited(), None);
    feed.try_send(1).unwrap();
    let forward = async {
        select! {
            _ = sender.on_send(&mut held) => (),
            next = receiver.on_recv(), if held.is_none() => held = next.unwrap(),
        }
    };
    assert_eq!((forward.now_or_never(), held), (Some(Ok(())), Some(1)));
    let none = async {
        select! { () = on_timeout(ms(1)), if held.is_none() => () }
    };
    assert_eq!(message(none.now_or_never().unwrap()), "a select has no clause");
}

#[test]
fn two_selects_that_meet_on_two_channels_agree_on_each_exchange() {
    const EXCHANGES: usize = 20_000;
    let ((to_b, from_a), (to_a, from_b)) = (rendezvous(), rendezvous());
    let side = |sender: channel::Sender<usize>, receiver: channel::Receiver<usize>| {
        let exchange = async move |_| {
            let mut sent = Vec::new();
            for round in 0..EXCHANGES {
                let mut source = Some(round);
                sent.push(select! {
                    result = sender.on_send(&mut source) => result.map(|()| true)?,
                    result = receiver.on_recv() => result.map(|it| assert_eq!(it, Some(round))).map(|()| false)?,
                }?);
            }
            Ok(sent)
        };
        std::thread::spawn(|| run_blocking(exchange).unwrap())
    };
    let sides = [side(to_b, from_b), side(to_a, from_a)];
    let [a, b] = with_watchdog(|| sides.map(|it| it.join().unwrap()));
    assert!(a.len() == EXCHANGES && a.iter().zip(b).all(|(a, b)| *a != b));
}

#[test]
fn a_race_cancels_its_losers_and_waits_for_their_clean_up() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let result = time.run(async |_| {
        let slow = async |_| {
            let cancelled = await_cancellation::<()>().await;
            non_cancellable(|_| delay(ms(5))).await?;
            log.add("cleaned up");
            cancelled
        };
        race(slow, async |_| delay(ms(1)).await.map(|()| "quick")).await
    });
    assert_eq!((result, time.elapsed()), (Ok(Raced::Second("quick")), ms(6)));
    assert_eq!(log.take(), ["cleaned up"]);
}

#[test]
fn a_race_drops_a_loser_that_waits_only_on_a_foreign_future() {
    let result = VirtualTime::new().run(|_| race(|_| pending::<Result<()>>(), |_| delay(ms(1))));
    assert_eq!(result, Ok(Raced::Second(())));
}

#[test]
fn a_race_gives_the_value_of_a_loser_that_had_one() {
    let result = VirtualTime::new().run(async |scope| {
        let ((first, a), (second, b)) = (buffered(1), buffered(1));
        scope.launch(async move |_| Ok(first.try_send(1).and(second.try_send(2))?));
        race(|_| a.recv(), |_| b.recv()).await
    });
    assert_eq!(result, Ok(Raced::Both(Some(1), Some(2))));
}

#[test]
fn a_race_gives_its_winners_failure_and_reports_a_losers() {
    let block = |index: u64| {
        async move |_| match (index, delay(ms(1 + index)).await) {
            (0, _) => Ok("won"),
            (1, _) => fail("one failed"),
            (_, ended) => ended.or_else(|_| fail("two failed in clean-up")).map(|()| "late"),
        }
    };
    let run = |indices: &[u64]| run_reporting(|_| race_all(indices.iter().copied().map(block)));
    assert_eq!(run(&[2, 0]), (Ok(vec![(1, "won")]), vec!["two failed in clean-up".into()]));
    let (result, reports) = run(&[1, 2]);
    assert_eq!(
        (message(result), reports),
        ("one failed".into(), vec!["two failed in clean-up".into()])
    );
    assert_eq!(message(run(&[]).0), "A race has no block");
}

#[test]
fn a_race_that_is_dropped_reports_its_winners_failure() {
    let (result, reports) = run_reporting(async |_| {
        let slow = |_| non_cancellable(|_| delay(ms(1)));
        Ok(race(slow, async |_| fail::<()>("the winner failed")).now_or_never().is_none())
    });
    assert_eq!((result, reports), (Ok(true), vec!["the winner failed".into()]));
}

#[test]
fn a_block_that_has_not_begun_when_another_ends_never_does() {
    let log = Log::default();
    let result = run_blocking(|_| {
        race(
            async |_| Ok(1),
            async |_| {
                log.add("began");
                Ok(())
            },
        )
    });
    assert_eq!((result, log.take()), (Ok(Raced::First(1)), vec![]));
}

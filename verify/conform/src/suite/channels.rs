//! Programs for the CHAN and SEL laws. In the portable ones, delays fix the order in which waiters arrive.

use jobtree_spec::scenario::Clause::{Await, Join, Receive, ReceiveCatching, Send, Timeout};

use super::build::*;
use super::build_queues::*;

programs! {
    Chan1 Portable "a sender waits only once the buffer is full":
        at(1, channel(2)), launch([send(1), send(1), try_send(1), send(1)]), delay(10), print(), receive(1);
    Chan1 Portable "a waiting receiver takes an element, which leaves the buffer free":
        at(1, channel(1)), launch([receive(1)]), delay(10), try_send(1), try_send(1), try_send(1);
    Chan1 Portable "a rendezvous holds nothing":
        at(1, channel(0)), try_send(1), launch([send(1)]), delay(10), print(), receive(1),
        launch([receive(1)]), delay(10), try_send(1);
    Chan1 Portable "an unlimited channel makes no sender wait":
        at(1, unlimited()), send(1), send(1), try_send(1), receive(1);
    Chan1 Portable "a drop policy discards the oldest element, or the new one":
        at(1, channel(1).dropping(DropPolicy::Oldest)), send(1), try_send(1), receive(1),
        at(2, channel(1).dropping(DropPolicy::Latest)), send(2), send(2), receive(2);
    Chan1 Kotlin "a rendezvous with a drop policy holds one":
        at(1, channel(0).dropping(DropPolicy::Oldest)), send(1), send(1), try_receive(1), try_receive(1);

    Chan2 Portable "elements and senders keep their order":
        at(1, channel(1)), send(1), launch([delay(20), send(1)]), launch([delay(10), send(1)]),
        delay(30), receive(1), delay(10), receive(1), delay(10), receive(1);
    Chan2 Portable "the oldest receiver is served first":
        at(1, unlimited()), launch([delay(20), receive(1)]), launch([delay(10), receive(1)]),
        delay(30), send(1), delay(10), send(1);
    Chan2 Portable "a try overtakes no waiting receiver":
        at(1, unlimited()), launch([or_null(100, [receive(1)])]), delay(10), try_send(1), try_receive(1);
    Chan2 Portable "the room that a receive makes goes to a waiting sender":
        at(1, channel(1)), send(1), launch([or_null(100, [send(1)])]), delay(10), try_receive(1), try_send(1);

    Chan3 Portable "a closed channel refuses sends, and gives up its buffer":
        at(1, channel(2)), send(1), close(1), send(1), try_send(1), receive(1), receive(1), try_receive(1);
    Chan3 Portable "a waiting receiver is told":
        at(1, channel(1)), launch([receive(1)]), delay(10), close(1);
    Chan3 Kotlin "waiting senders outlast a close":
        at(1, channel(0)), launch([send(1)]), yield_now(), close(1), try_send(1), receive(1), receive(1);
    Chan3 Kotlin "the first cause stays, and receivers are told oldest first":
        at(1, channel(0)), launch([caught(receive(1))]), launch([receive_catching(1)]), yield_now(),
        close_with_failure(1), close(1), caught(send(1)), try_send(1), try_receive(1);

    Chan4 Portable "a cancel discards the buffer, and fails a sender whose job stays active":
        at(1, channel(1)), send(1), launch([caught(send(1)), print()]), delay(10), cancel_channel(1),
        delay(10), try_receive(1), try_send(1);
    Chan4 Kotlin "senders fail oldest first, with the cancellation":
        at(1, channel(0)), launch([caught(send(1))]), launch([caught(send(1))]), yield_now(),
        cancel_channel(1), caught(receive(1));
    Chan4 Kotlin "after a close it still discards, under the earlier cause":
        at(1, channel(1)), send(1), close_with_failure(1), cancel_channel(1), caught(receive(1));

    Chan5 Portable "the element of a cancelled sender is never received":
        at(1, channel(1)), send(1), at(2, launch([caught(send(1))])), delay(10), cancel(2), delay(10),
        receive(1), delay(10), try_receive(1);
    Chan5 Portable "a cancelled receiver is given nothing":
        at(1, channel(1)), at(2, launch([caught(receive(1))])), delay(10), cancel(2), try_send(1),
        delay(10), try_receive(1);
    Chan5 Kotlin "a waiter that is served and then cancelled throws":
        at(1, channel(0)), at(2, launch([caught(receive(1))])), yield_now(), send(1), cancel(2),
        at(3, launch([caught(send(1))])), yield_now(), receive(1), cancel(3), try_receive(1);
    Chan5 Kotlin "a cancel replaces the value that says closed, but not the exception":
        at(1, channel(0)), at(2, launch([caught(receive(1))])), at(3, launch([caught(receive_catching(1))])),
        yield_now(), close(1), cancel(2), cancel(3);
    Chan5 Kotlin "a cancelled caller is served if it need not wait":
        at(1, channel(1)), cancel(0), send(1), caught(send(1)), receive(1), caught(receive(1));

    Chan6 Kotlin "the elements of cancelled waiters, and of a refused send":
        at(1, channel(0).hooked(Hook::Return)), at(2, launch([send(1)])), yield_now(), cancel(2), print(),
        at(3, launch([receive(1)])), yield_now(), send(1), cancel(3), print(), yield_now(),
        try_send(1), close(1), try_send(1), send(1);
    Chan6 Kotlin "a cancel gives up the newest element first":
        at(1, channel(2).hooked(Hook::Return)), send(1), send(1), launch([caught(send(1))]).on(Unconfined),
        cancel_channel(1);
    Chan6 Kotlin "what a drop policy discards":
        at(1, channel(1).dropping(DropPolicy::Oldest).hooked(Hook::Return)), send(1), send(1), try_send(1),
        at(2, channel(1).dropping(DropPolicy::Latest).hooked(Hook::Return)), send(2), send(2), try_send(2),
        select([on(Send, 2)]);

    Chan7 Kotlin "a cancel throws once it has given up every element, and so does a refused send":
        at(1, channel(2).hooked(Hook::Throw)), send(1), send(1), caught(cancel_channel(1)), caught(send(1));
    Chan7 Kotlin "the hook of a cancelled waiter throws to its exception handler":
        at(1, channel(0).hooked(Hook::Throw)), at(2, launch([send(1)]).handling(Handler::Return)),
        yield_now(), cancel(2), print();

    Sel1 Portable "a select stands in each queue, and makes one clause":
        at(1, unlimited()), at(2, unlimited()), launch([select([on(Receive, 1), on(Receive, 2)])]),
        delay(10), try_send(2), delay(10), try_send(1), try_receive(1), try_receive(2);
    Sel1 Kotlin "the first ready clause wins, even for a cancelled caller":
        at(1, unlimited()), at(2, unlimited()), send(1), send(2), cancel(0),
        select([on(Receive, 2), on(Receive, 1)]), select([on(Receive, 2), on(Receive, 1)]),
        caught(select([on(Receive, 2), on(Receive, 1)]));

    Sel2 Portable "losers take nothing, send nothing and cancel nothing":
        at(1, channel(1)), at(2, channel(1)), send(1), at(3, launch([delay(100), print()])),
        select([on(Send, 1), on(Receive, 2), on(Join, 3), Timeout(10)]),
        try_receive(1), try_receive(1), try_send(2), try_receive(2);
    Sel2 Kotlin "an onSend that was tried and has lost gives its element to the hook":
        at(1, channel(0).hooked(Hook::Return)), select([on(Send, 1), Timeout(10)]),
        select([on(Send, 1), Timeout(0)]), select([Timeout(0), on(Send, 1)]);

    Sel3 Kotlin "a clause starts a lazy job, and only onAwait throws its failure":
        supervisor([
            at(1, spawn([throw()]).mode(Lazy)), select([on(Join, 1), Timeout(100)]), caught(select([on(Await, 1)])),
            at(2, spawn([delay(10)]).mode(Lazy)), select([on(Await, 2), Timeout(100)]),
        ]);
    Sel3 Kotlin "a closed channel is ready":
        at(1, channel(0)), close(1), select([on(Receive, 1), Timeout(10)]), select([on(Send, 1), Timeout(10)]),
        select([on(ReceiveCatching, 1), Timeout(10)]);
}

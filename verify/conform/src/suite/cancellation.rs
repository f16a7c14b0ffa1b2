//! Programs for the CAN laws.

use super::build::*;

programs! {
    Can1 Portable "a cancel reaches every descendant":
        at(1, launch([launch([launch([idle()])]), launch([idle()])])),
        delay(10), cancel(1), delay(10), print();
    Can1 Portable "the children do not wait for their parent's clean-up":
        at(1, launch([launch([idle()]), linger(100)])), delay(10), cancel(1), delay(50), print();
    Can1 Kotlin "it goes depth first, before it returns":
        at(1, new(Job)), at(2, child(Job, 1)), at(3, child(Job, 1)), at(4, child(Job, 2)),
        on_completion(3, []), on_completion(4, [inspect(3)]), on_completion(2, []), cancel(1), print();
    Can1 Kotlin "a suspension takes its turn among the children":
        at(1, launch([launch([idle()]), launch([launch([idle()]).in_scope(1)]), idle()])),
        delay(10), cancel(1);

    Can2 Portable "a sibling gets a cancellation, not the failure":
        caught(scope([launch([idle()]), launch([delay(10), throw()])]));
    Can2 Kotlin "a child gets its parent's cancellation, or one caused by its failure":
        at(1, new(Job)), at(2, child(Job, 1)), cancel_named(1), on_completion(2, []),
        at(3, new(Job)), at(4, child(Job, 3)), fail(3), on_completion(4, []);

    Can3 Portable "a cancelled child leaves its siblings alone":
        scope([at(1, launch([delay(1000)])), launch([delay(100), print()]), delay(10), cancel(1)]),
        print();
    Can3 Kotlin "so do a thrown cancellation and an uncaught timeout":
        launch([throw_a(Thrown::Cancellation)]), launch([timeout(10, [delay(100)])]),
        delay(50), print();

    Can4 Portable "a queued value is not delivered":
        at(1, new(CompletableDeferred)), at(2, launch([caught(await_one(1))])),
        delay(10), complete(1), cancel(2);
    Can4 Portable "a yield does not come back to a cancelled job":
        at(1, launch([delay(10), yield_now(), print(), yield_now(), print(), yield_now(), print()])),
        delay(10), yield_now(), cancel(1);

    Can5 Portable "a queued exception is delivered":
        at(1, new(CompletableDeferred)), at(2, launch([caught(await_one(1))])),
        delay(10), fail(1), cancel(2);

    Can6 Portable "clean-up cannot wait":
        at(1, launch([once_cancelled([caught(delay(100))])])), delay(10), cancel(1), delay(50), print();
    Can6 Portable "a waiter's cancellation spares its target":
        at(1, spawn([delay(100), print()])), at(2, launch([await_one(1)])), delay(10), cancel(2);
    Can6 Portable "join does not throw its target's failure":
        at(1, new(CompletableDeferred)), launch([delay(10), fail(1)]), caught(join(1)), delay(10), print();
    Can6 Kotlin "which calls check when they need not wait":
        at(1, new(CompletableDeferred)), complete(1), cancel(0),
        caught(delay(0)), caught(await_all(&[])), caught(join_all(&[])), caught(await_one(1)),
        caught(join(1)), caught(await_all(&[1])), caught(yield_now()), caught(ensure_active());

    Can7 Portable "a scope in a cancelled job throws":
        at(1, launch([once_cancelled([caught(scope([]))])])), delay(10), cancel(1);
    Can7 Kotlin "only withContext does not run its block":
        cancel(0), caught(scope([print()])), caught(timeout(10, [print()])),
        caught(with_context([print()]).named());
    Can7 Kotlin "a job that is still New is an error, not a cancellation":
        at(1, launch([]).mode(Lazy)), at(2, spawn([]).mode(Lazy)),
        caught(with_context([print()]).under(1)), launch([with_context([print()]).under(2)]);

    Can8 Portable "clean-up can wait under NonCancellable":
        at(1, launch([linger(100)])), delay(10), cancel(1), delay(50), print();
    Can8 Portable "a cancel does not cut such a block short":
        at(1, launch([finally(shield([delay(100), print()]), [print()])])),
        delay(10), cancel(1), delay(50), print();
    Can8 Portable "the block waits for its children, whatever becomes of its value":
        at(1, launch([caught(shield([launch([delay(100), print()])]))])), delay(10), cancel(1);
    Can8 Kotlin "its value is lost if a dispatch lies on the way back":
        cancel(0), caught(shield([delay(10)])), caught(shield([launch([delay(10)])])),
        caught(shield([delay(10)]).on(Unconfined));
    Can8 Kotlin "a block on another dispatcher returns to its caller's":
        with_context([print(), delay(10)]).on(Pool), print();

    Can9 Portable "the caller waits for the clean-up, and is not cancelled":
        caught(timeout(100, [linger(50)])), delay(10), print();
    Can9 Portable "a failure in the clean-up wins":
        caught(timeout(100, [once_cancelled([throw()])]));
    Can9 Kotlin "no time, no block":
        caught(timeout(0, [print()])), or_null(0, [print()]),
        with_context([caught(timeout(10, [idle()]))]).named();

    Can10 Portable "null stands for its own timeout":
        or_null(100, [delay(1000)]), or_null(100, [delay(10)]);
    Can10 Portable "an inner timeout and an outer one pass through":
        caught(or_null(500, [timeout(100, [delay(1000)])])),
        or_null(100, [or_null(500, [delay(1000)]), print()]);

    Can11 Portable "the values come in the order given":
        at(1, spawn([delay(100)])), at(2, spawn([delay(50)])), await_all(&[1, 2]),
        at(3, launch([delay(100), print()])), at(4, launch([delay(50)])), join_all(&[4, 3]), print();
    Can11 Portable "a failure ends the wait, and cancels no other input":
        at(1, new(CompletableDeferred)), at(2, new(CompletableDeferred)), launch([delay(10), fail(2)]),
        caught(await_all(&[1, 2])), delay(10), complete(1);
    Can11 Kotlin "the leftmost failure wins, and joinAll starts one at a time":
        at(1, new(CompletableDeferred)), at(2, new(CompletableDeferred)), fail(2), fail(1),
        caught(await_all(&[1, 2])), at(3, launch([delay(10), print()]).mode(Lazy)),
        at(4, launch([print()]).mode(Lazy)), join_all(&[3, 4]);

    Can12 Kotlin "a parent sees the failure of the child that it awaits":
        at(1, spawn([launch([linger(100)]), delay(10), throw()])), caught(await_one(1)), print();

    Can13 Portable "a caught cancellation comes again":
        at(1, launch([idle(), print(), caught(delay(100))])), delay(10), cancel(1), delay(50), print();
    Can13 Portable "the value of a cancelled body is discarded":
        or_null(100, [idle()]);
}

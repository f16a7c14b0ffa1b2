//! Programs for the JOB laws.

use super::build::*;

programs! {
    Job1 Portable "a body sees that it is cancelled":
        at(1, launch([print(), once_cancelled([print()])])), delay(10), cancel(1);
    Job1 Portable "the flags of a cancelled job":
        at(1, launch([linger(100)])), delay(10), inspect(1),
        cancel(1), delay(10), inspect(1), delay(200), inspect(1);
    Job1 Portable "a final job stays as it is":
        at(1, launch([launch([delay(20)])])), delay(10), inspect(1),
        delay(20), inspect(1), cancel(1), delay(10), inspect(1);
    Job1 Portable "a failed job is cancelled":
        at(1, new(CompletableDeferred)), fail(1), delay(10), inspect(1);

    Job2 Portable "one start activates a lazy job":
        at(1, launch([delay(10), print()]).mode(Lazy)), delay(50), inspect(1), start(1), start(1);
    Job2 Portable "join and await start it":
        at(1, launch([print()]).mode(Lazy)), at(2, spawn([print()]).mode(Lazy)),
        delay(10), join(1), await_one(2);
    Job2 Portable "a job that is cancelled while New never runs":
        at(1, launch([print()]).mode(Lazy)), cancel(1), delay(10), start(1);
    Job2 Kotlin "a child starts its parent, and a cancel ends a New job at once":
        at(1, launch([print()]).mode(Lazy)), at(2, child(Job, 1)), inspect(1), complete(2),
        at(3, launch([]).mode(Lazy)), cancel(3), inspect(3);

    Job3 Portable "a scope waits for a grandchild":
        scope([launch([launch([delay(100), print()])])]), print();
    Job3 Portable "a child that nobody starts is awaited for ever":
        scope([launch([]).mode(Lazy), print()]), print();

    Job4 Portable "a completing parent takes a child":
        at(1, scope([launch([delay(50), launch([delay(100), print()]).in_scope(1)])])), print();
    Job4 Portable "a cancelling parent cancels a new child":
        at(1, launch([once_cancelled([
            caught(launch([delay(50), print()])),
            shield([delay(100), print()]),
        ])])),
        delay(10), cancel(1);
    Job4 Portable "a final parent refuses a child":
        at(1, launch([launch([
            delay(100),
            caught(launch([delay(10), print()]).in_scope(1)),
            delay(50),
        ]).in_scope(0)]));
    Job4 Kotlin "a refused child is cancelled, and its builder does not throw":
        at(1, new(Job)), complete(1), at(2, launch([print()]).under(1)), inspect(2), inspect(1);

    Job5 Portable "a draining parent takes a child":
        at(1, launch([launch([once_cancelled([shield([
            delay(50),
            caught(launch([delay(10), print()]).in_scope(1)),
            delay(50),
        ])])])])),
        delay(10), cancel(1);
    Job5 Kotlin "a cancelled bare job waits for a late child":
        at(1, new(Job)), launch([linger(100)]).under(1), delay(10), cancel(1),
        at(2, launch([shield([delay(200)])]).under(1).mode(Atomic)), inspect(1), join(1), inspect(2);

    Job6 Portable "a handler runs once, unless it is disposed of":
        at(1, launch([delay(100)])), on_completion(1, []), at(2, on_completion(1, [])), dispose(2),
        delay(50), print(), delay(100), on_completion(1, []), delay(10);
    Job6 Portable "a handler gets the final exception":
        at(1, launch([linger(100)])), on_completion(1, []), delay(10), cancel(1), delay(200);
    Job6 Kotlin "handlers and waiters run in place, oldest first":
        at(1, new(Job)), on_completion(1, []), launch([join(1), print()]).on(Unconfined),
        at(2, on_completion(1, [])), on_completion(1, [on_completion(1, [])]), complete(1), dispose(2);

    Job7 Kotlin "a parent finishes between its child's handlers":
        at(1, new(Job)), at(2, child(Job, 1)), on_completion(2, [inspect(1)]), complete(1),
        on_completion(2, [inspect(1)]), complete(2);

    Job8 Portable "a handler's throw stops no other, and is not lost":
        at(1, launch([delay(10)])), on_completion(1, [throw()]), on_completion(1, []),
        delay(50), inspect(1);
    Job8 Kotlin "a bare job throws one wrapper, and a late handler none":
        at(1, new(Job)), on_completion(1, [throw()]), on_completion(1, [throw()]),
        caught(complete(1)), caught(on_completion(1, [throw()]));

    Job9 Portable "only the first completion counts":
        at(1, new(CompletableDeferred)), complete(1), complete(1), fail(1), await_one(1),
        at(2, new(CompletableDeferred)), cancel(2), complete(2);
    Job9 Portable "a failure cancels the children, and a completion waits for them":
        at(1, new(Job)), at(2, child(Job, 1)), complete(1), at(3, new(Job)), at(4, child(Job, 3)),
        fail(3), delay(10), inspect(2), inspect(4);
    Job9 Portable "a cancel replaces a value that is not yet safe":
        at(1, new(CompletableDeferred)), child(Job, 1), complete(1), cancel(1), caught(await_one(1));

    Job10 Portable "a cancel ends a deferred":
        at(1, new(CompletableDeferred)), delay(10), inspect(1), cancel(1), delay(10), inspect(1);
    Job10 Portable "a bare job outlives its last child":
        at(1, new(Job)), at(2, child(Job, 1)), complete(2), delay(10), inspect(1),
        cancel(1), delay(10), inspect(1);
    Job10 Kotlin "it is final before the cancel returns":
        at(1, new(SupervisorJob)), at(2, child(Job, 1)), cancel(1), inspect(1), inspect(2);
}

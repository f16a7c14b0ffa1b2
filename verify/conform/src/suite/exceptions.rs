//! Programs for the EXC laws.

use super::build::*;

programs! {
    Exc1 Portable "a failure wins over an earlier cancellation":
        caught(scope([at(1, launch([once_cancelled([throw()])])), delay(10), cancel(1)]));
    Exc1 Kotlin "the first failure wins":
        caught(scope([launch([once_cancelled([throw()])]), launch([delay(10), throw()])]));
    Exc1 Kotlin "a second timeout wins over the first":
        caught(timeout(100, [caught(timeout(50, [linger(100)]))]));

    Exc2 Portable "every failure can be reached":
        caught(scope([
            launch([once_cancelled([throw()])]),
            launch([launch([once_cancelled([throw()])]), once_cancelled([throw()])]),
            launch([delay(10), throw()]),
        ]));
    Exc2 Kotlin "the others are suppressed in order, each once":
        caught(scope([
            launch([once_cancelled([throw_a(Thrown::SharedFailure)])]),
            launch([once_cancelled([throw()])]),
            launch([once_cancelled([throw_a(Thrown::SharedFailure)])]),
            launch([delay(10), throw()]),
        ]));

    Exc3 Portable "a failure does not wait for the failed job's children":
        caught(scope([launch([launch([linger(100)]), delay(10), throw()]), idle()]));
    Exc3 Kotlin "one that follows a cancellation does":
        caught(scope([
            at(1, launch([launch([linger(100)]), once_cancelled([throw()])])),
            delay(10), cancel(1), idle(),
        ]));

    Exc4 Portable "a child's failure cancels its parent, and a scope's is thrown":
        launch([delay(100), print()]), caught(scope([launch([delay(10), throw()]), idle()])), delay(200);
    Exc4 Portable "the root throws":
        launch([launch([delay(10), throw()])]), delay(100), print();
    Exc4 Kotlin "under a root bare job each launch reports, and a deferred accepts":
        at(1, new(Job)), launch([throw()]).under(1), launch([throw()]).under(1).mode(Atomic),
        join(1), on_completion(1, []),
        at(2, new(CompletableDeferred)), launch([throw()]).under(2), join(2);

    Exc5 Portable "a supervisor and its other children go on":
        supervisor([launch([delay(10), throw()]), launch([delay(50), print()]), delay(100), print()]);
    Exc5 Portable "the protection is one level deep":
        supervisor([launch([launch([delay(10), throw()]), launch([idle()])])]);
    Exc5 Portable "its own failure cancels its children":
        caught(supervisor([launch([idle()]), delay(10), throw()]));

    Exc6 Portable "a launch reports after its children, and before it is final":
        supervisor([
            at(1, launch([launch([linger(50)]), delay(10), throw()]).handling(Handler::Return)),
            join(1), print(),
        ]);
    Exc6 Portable "a handler is inherited, and gets no cancellation":
        with_context([supervisor([
            launch([delay(10), throw()]), at(1, launch([delay(100)])), delay(20), cancel(1),
        ])]).handling(Handler::Return);

    Exc7 Portable "with no handler the last resort gets it, and the program goes on":
        supervisor([launch([throw()])]), print();
    Exc7 Kotlin "what a handler throws is wrapped, unless it is the failure itself":
        supervisor([
            launch([throw()]).handling(Handler::Throw), launch([throw()]).handling(Handler::Rethrow),
        ]);

    Exc8 Portable "no failure is lost on the way to the root":
        launch([once_cancelled([throw()])]), launch([scope([launch([delay(10), throw()])])]);
    Exc8 Kotlin "a: a deferred keeps it":
        supervisor([spawn([launch([throw()])])]), print();
    Exc8 Kotlin "b: a bare job under a supervisor keeps it":
        at(1, supervisor([at(2, child(Job, 1)), launch([throw()]).under(2)])), print();
    Exc8 Kotlin "c: an Unconfined caller gets its cancellation instead":
        at(1, launch([caught(at(2, scope([
            launch([once_cancelled([throw()])]).in_scope(0).under(2),
        ])))]).on(Unconfined)),
        delay(10), cancel(1);
    Exc8 Kotlin "d and e: a wait in `finally` replaces it, and a late completion drops it":
        at(1, new(Job)), complete(1), fail(1),
        at(2, launch([cancel(2), finally(throw(), [yield_now()])])), join(2), print();
}

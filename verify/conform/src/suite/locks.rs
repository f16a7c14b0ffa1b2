//! Programs for the LOCK laws. In the portable ones, delays fix the order in which waiters arrive.

use super::build::*;
use super::build_queues::{Owner::*, *};

programs! {
    Lock1 Portable "a mutex has one holder, and serves its waiters in order":
        at(1, mutex()),
        launch([delay(20), with_lock(1, [delay(100)])]), launch([delay(10), with_lock(1, [delay(100)])]),
        with_lock(1, [delay(100)]);
    Lock1 Portable "a semaphore has as many holders as permits":
        at(1, semaphore(2)), acquire(1), try_acquire(1), try_acquire(1),
        launch([acquire(1)]), delay(10), print(), release(1), delay(10), release(1), try_acquire(1);
    Lock1 Portable "a try does not overtake a waiter":
        at(1, semaphore(1)), acquire(1), launch([acquire(1)]), delay(10), release(1), try_acquire(1);
    Lock1 Portable "a holder that locks again goes behind a waiter":
        at(1, mutex()), launch([delay(10), with_lock(1, [delay(10)])]),
        with_lock(1, [delay(100)]), with_lock(1, [print()]);

    Lock2 Portable "a cancelled waiter is passed over":
        at(1, mutex()), at(2, launch([delay(10), caught(with_lock(1, [print()]))])),
        launch([delay(20), with_lock(1, [print()])]), with_lock(1, [delay(30), cancel(2), delay(10)]);
    Lock2 Portable "a waiter that is served and then cancelled loses no permit":
        at(1, semaphore(1)), acquire(1), at(2, launch([caught(with_lock(1, [print()]))])),
        launch([delay(10), acquire(1)]), delay(20), release(1), cancel(2), delay(10), try_acquire(1);
    Lock2 Kotlin "the permit goes on only when the served waiter runs":
        at(1, semaphore(1)), acquire(1), at(2, launch([caught(acquire(1))])), yield_now(),
        release(1), cancel(2), try_acquire(1), yield_now(), try_acquire(1);
    Lock2 Kotlin "a cancelled caller takes a free permit, and does not wait for one":
        at(1, semaphore(1)), cancel(0), acquire(1), caught(acquire(1));

    Lock3 Kotlin "what a mutex refuses":
        at(1, mutex()), release(1), acquire(1).owned_by(First), acquire(1).owned_by(First),
        try_acquire(1).owned_by(First), try_acquire(1).owned_by(Second), release(1).owned_by(Second),
        release(1).owned_by(First), try_acquire(1).owned_by(Second), release(1), release(1);
    Lock3 Kotlin "a mutex is not reentrant":
        at(1, mutex()), acquire(1), or_null(100, [acquire(1)]), release(1).owned_by(First);

    Lock4 Kotlin "a surplus release changes nothing":
        at(1, semaphore(1)), release(1), try_acquire(1), try_acquire(1);
}

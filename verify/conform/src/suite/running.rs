//! Programs for the CTX, START, DISP and MEM laws.

use super::build::*;

programs! {
    Ctx1 Portable "the newer element wins, inside its block":
        print_name(),
        with_context([print_name(), with_context([print_name()]).named(), print_name()]).named(),
        print_name();
    Ctx1 Portable "an element leaves those with other keys":
        with_context([with_context([print_name()]).handling(Handler::Return)]).named();

    Ctx2 Kotlin "a replaced element moves to the end, before the dispatcher":
        launch([print_context(), launch([print_context()]).named().on(Unconfined)])
            .named().handling(Handler::Return);

    Ctx3 Portable "a coroutine inherits, and may override":
        launch([launch([print_name()]), delay(10), launch([print_name()]).named()]).named();
    Ctx3 Portable "it inherits from its scope, not from its caller":
        at(1, launch([launch([launch([print_name()]).in_scope(1)]).named()]).named());
    Ctx3 Kotlin "a job in the argument is the parent, and the global scope is empty":
        at(1, new(Job)), launch([idle()]).under(1), inspect(0), inspect(1),
        with_context([launch([print_name()]).global().on(Unconfined)]).named();

    Start1 Portable "a body that fails at once has a parent to tell":
        caught(scope([launch([throw()]), delay(100), print()]));
    Start1 Kotlin "when each mode begins":
        launch([print()]), launch([print()]).mode(Atomic), at(1, launch([print()]).mode(Lazy)),
        launch([print(), yield_now(), print()]).mode(Undispatched), start(1);
    Start1 Kotlin "what each mode does when it is cancelled first":
        cancel(0), at(1, launch([print()])), inspect(1), launch([print()]).mode(Atomic),
        at(2, launch([print()]).mode(Lazy)), inspect(2), launch([print()]).mode(Undispatched);

    Start2 Portable "async does not wait for await":
        at(1, spawn([print()])), delay(10), print(), await_one(1);

    Disp1 Portable "a body is not interrupted":
        launch([print(), print(), print()]), launch([print(), print(), print()]), print(), print();
    Disp1 Kotlin "the queue is first in, first out, and only a real wait uses it":
        at(1, launch([print(), yield_now(), print()])), launch([print(), join(1), print()]),
        yield_now(), print(), join(1), launch([print()]), join(1), print();

    Disp2 Portable "delays overlap, and end in the order of their times":
        launch([delay(200), print()]), launch([delay(100), print()]), delay(150), print();
    Disp2 Portable "a cancelled delay ends at once":
        at(1, launch([idle()])), delay(10), cancel(1), delay(10), print();
    Disp2 Kotlin "timers that are due go before what they dispatch":
        launch([delay(10), launch([print()]), print()]), launch([delay(10), print()]);

    Disp3 Kotlin "a scope returns in place only if its body ends last":
        launch([print(), yield_now(), print(), yield_now(), print()]),
        scope([print()]), scope([launch([print()])]);

    Disp4 Kotlin "Unconfined runs in place, and queues what it starts":
        at(1, new(Job)),
        launch([launch([print()]), print(), join(1), print()]).on(Unconfined), print(), complete(1);

    Disp5 Kotlin "yield on Unconfined waits only for its own queue":
        launch([print()]),
        launch([yield_now(), print(), launch([print()]), yield_now(), print()]).on(Unconfined);

    Disp6 Kotlin "Main queues every task, even on the main thread":
        launch([launch([print()]), print(), yield_now(), print(), delay(10), print()]).on(Main),
        print(), with_context([print()]).on(Main);

    Disp8 Kotlin "a view keeps its order, and a suspended coroutine does not hold it":
        scope([
            launch([print(), print(), delay(100), print()]).on(Serial),
            launch([print(), print()]).on(Serial),
        ]);

    Disp9 Kotlin "a queued task outlives the root by one turn":
        launch([print(), yield_now(), print()]).orphan();

    Disp10 Portable "a short timer overtakes a long one, and a cancelled one never rings":
        launch([delay(1000), print()]), or_null(100, [delay(10)]), delay(200), print();

    Mem4 Portable "a task that wakes another ends its own turn first":
        at(1, launch([idle()])), delay(10), print(), cancel(1), print();
    Mem4 Kotlin "the turns on a view with a limit of 1 do not overlap, whichever thread resumes them":
        at(1, new(Job)),
        launch([print(), print(), join(1), print(), print()]).on(Serial),
        launch([print(), join(1), print(), print()]).on(Serial), complete(1);
}

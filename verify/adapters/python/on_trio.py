"""Programs on Trio. A job is a nursery, and a coroutine is a task with a cancel scope round its own."""

import math
import random

import trio
import trio.testing
from interpreter import Errors, Interpreter, Json, named, scope_kind, serve

# Later than any timer of a program.
NEVER = 2.0**44

ERRORS: Errors = {
    trio.WouldBlock: "failed",
    trio.EndOfChannel: "closed",
    trio.ClosedResourceError: "closed",
    trio.BrokenResourceError: "closed",
    ValueError: "refused",
}


class OnTrio(Interpreter[trio.Nursery]):
    RUNTIME = f"Trio {trio.__version__}"
    FEATURES = """yield await_cancellation ensure_active cancel timeouts with_context non_cancellable name enclosing
        semaphore mutex channel rendezvous close cancel_channel"""
    CANCELLATION = trio.Cancelled
    TIMEOUT = trio.TooSlowError

    def __init__(self) -> None:
        super().__init__()
        self.cancel_scopes: dict[int, trio.CancelScope] = {}
        self.semaphores: dict[int, trio.Semaphore] = {}
        self.senders: dict[int, trio.MemorySendChannel[int]] = {}
        self.receivers: dict[int, trio.MemoryReceiveChannel[int]] = {}

    def run(self, root: Json) -> None:
        async def watch_for_hang() -> None:
            await trio.sleep(NEVER)
            self.end("hung")
            for scope in self.cancel_scopes.values():
                scope.cancel()
            outer.cancel()

        async def main() -> None:
            with outer:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(watch_for_hang)
                    await self.until_end(self.body(root))
                    outer.cancel()

        # Trio shuffles its tasks. These switches of its own make it do so alike each time, so a finding replays.
        vars(trio._core._run).update(_ALLOW_DETERMINISTIC_SCHEDULING=True, _r=random.Random(repr(root)))
        outer = trio.CancelScope()
        trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))

    async def body(self, statement: Json) -> int:
        number: int = statement["id"]
        async with trio.open_nursery() as self.groups[number]:
            await self.block(statement["body"], self.groups[number])
        return number

    async def do_launch(self, statement: Json, group: trio.Nursery) -> None:
        async def task() -> None:
            with scope, named(statement, statement["context"]):
                await self.body(statement)

        scope = self.cancel_scopes[statement["id"]] = trio.CancelScope()
        self.receiver(statement, group).start_soon(task)

    async def do_scope(self, statement: Json, group: trio.Nursery) -> None:
        value = None
        match scope_kind(statement):
            case "with_timeout", limit:
                with trio.fail_after(limit):
                    value = await self.body(statement)
            case "with_timeout_or_null", limit:
                with trio.move_on_after(limit):
                    value = await self.body(statement)
            case "with_context", context:
                scope = trio.CancelScope(shield=context["parent"] == "non_cancellable")
                self.cancel_scopes[statement["id"]] = scope
                with scope, named(statement, context):
                    value = await self.body(statement)
            case _:
                value = await self.body(statement)
        self.saw(statement, "returned", value)

    async def do_print(self, statement: Json, group: trio.Nursery) -> None:
        self.saw(statement, "active", trio.current_effective_deadline() != -math.inf)

    async def do_cancel(self, statement: Json, group: trio.Nursery) -> None:
        self.cancel_scopes[statement["job"]].cancel()

    async def do_delay(self, statement: Json, group: trio.Nursery) -> None:
        await trio.sleep(statement["millis"])

    async def do_yield(self, statement: Json, group: trio.Nursery) -> None:
        await trio.lowlevel.checkpoint()

    async def do_await_cancellation(self, statement: Json, group: trio.Nursery) -> None:
        await trio.sleep_forever()

    async def do_ensure_active(self, statement: Json, group: trio.Nursery) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()

    async def do_new_mutex(self, statement: Json, group: trio.Nursery) -> None:
        self.locks[statement["id"]] = trio.Lock()

    async def do_new_semaphore(self, statement: Json, group: trio.Nursery) -> None:
        number, permits = statement["id"], statement["permits"]
        self.locks[number] = self.semaphores[number] = trio.Semaphore(permits, max_value=permits)

    async def do_acquire(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS):
            await self.semaphores[statement["lock"]].acquire()

    async def do_try_acquire(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS):
            self.semaphores[statement["lock"]].acquire_nowait()

    async def do_release(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS):
            self.semaphores[statement["lock"]].release()

    async def do_new_channel(self, statement: Json, group: trio.Nursery) -> None:
        number, capacity = statement["id"], statement["capacity"]
        ends = trio.open_memory_channel[int](math.inf if capacity is None else capacity)
        self.senders[number], self.receivers[number] = ends

    async def do_send(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS):
            await self.senders[statement["channel"]].send(statement["id"])

    async def do_try_send(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS):
            self.senders[statement["channel"]].send_nowait(statement["id"])

    async def do_receive(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS, otherwise=None):
            self.saw(statement, "received", await self.receivers[statement["channel"]].receive())

    async def do_try_receive(self, statement: Json, group: trio.Nursery) -> None:
        with self.status(statement, ERRORS, otherwise=None):
            self.saw(statement, "received", self.receivers[statement["channel"]].receive_nowait())

    async def do_close(self, statement: Json, group: trio.Nursery) -> None:
        sender = self.senders[statement["channel"]]
        before = sender.statistics()
        sender.close()
        self.saw(statement, "returned", before.open_send_channels > 0 and before.open_receive_channels > 0)

    async def do_cancel_channel(self, statement: Json, group: trio.Nursery) -> None:
        self.receivers[statement["channel"]].close()


if __name__ == "__main__":
    serve(OnTrio)

"""Programs on Trio. A job is a nursery, and a coroutine is a task with a cancel scope round its own."""

import math
import random

import trio
import trio.testing
from interpreter import Interpreter, Json, named, scope_kind, serve

# Later than any timer of a program.
NEVER = 2.0**44


class OnTrio(Interpreter[trio.Nursery]):
    RUNTIME = f"Trio {trio.__version__}"
    FEATURES = "yield await_cancellation ensure_active cancel timeouts with_context non_cancellable name enclosing"
    CANCELLATION = trio.Cancelled
    TIMEOUT = trio.TooSlowError

    def __init__(self) -> None:
        super().__init__()
        self.cancel_scopes: dict[int, trio.CancelScope] = {}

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


if __name__ == "__main__":
    serve(OnTrio)

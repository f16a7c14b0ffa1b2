"""Programs on asyncio. A job is a task group, and a coroutine is a task that opens its own."""

import asyncio
import platform
import selectors
from asyncio import Future, TaskGroup
from collections.abc import Callable
from typing import Any

from interpreter import Failure, Interpreter, Json, named, scope_kind, serve


class Clock(selectors.SelectSelector):
    """Jumps ahead where a real selector would sleep."""

    def __init__(self, on_hang: Callable[[], None]) -> None:
        super().__init__()
        self.now = 0.0
        self.on_hang = on_hang

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None:
            self.on_hang()
        else:
            self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.clock = clock

    def time(self) -> float:
        return self.clock.now


class OnAsyncio(Interpreter[TaskGroup]):
    RUNTIME = f"asyncio {platform.python_version()}"
    FEATURES = """yield await_cancellation cancel join async await_all inspect on_completion timeouts with_context
        non_cancellable completable_deferred name enclosing semaphore mutex channel"""
    CANCELLATION = asyncio.CancelledError
    TIMEOUT = TimeoutError

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[int, Future[int]] = {}
        self.disposals: dict[int, Callable[[], object]] = {}
        self.semaphores: dict[int, asyncio.Semaphore] = {}
        self.queues: dict[int, asyncio.Queue[int]] = {}

    def run(self, root: Json) -> None:
        def on_hang() -> None:
            self.end("hung")
            for task in asyncio.all_tasks():
                task.cancel()

        def last_resort(loop: object, context: dict[str, Any]) -> None:
            # The rest is what the garbage collector says of results that nobody asked for.
            if "handle" in context:
                self.uncaught.append(self.describe(context["exception"]))

        with asyncio.Runner(loop_factory=lambda: VirtualLoop(Clock(on_hang))) as runner:
            runner.get_loop().set_exception_handler(last_resort)
            runner.run(self.until_end(self.body(root)))

    async def body(self, statement: Json, context: Json | None = None) -> int:
        number: int = statement["id"]
        with named(statement, context or {"named": False}):
            async with TaskGroup() as self.groups[number]:
                await self.block(statement["body"], self.groups[number])
        return number

    async def do_launch(self, statement: Json, group: TaskGroup) -> None:
        body = self.body(statement, statement["context"])
        try:
            self.jobs[statement["id"]] = self.receiver(statement, group).create_task(body)
        except RuntimeError:
            body.close()
            raise

    do_async = do_launch

    async def do_scope(self, statement: Json, group: TaskGroup) -> None:
        value = None
        match scope_kind(statement):
            case "with_timeout" | "with_timeout_or_null" as builder, limit:
                try:
                    async with asyncio.timeout(limit) as timeout:
                        value = await self.body(statement)
                except TimeoutError:
                    if builder == "with_timeout" or not timeout.expired():
                        raise
            case "with_context", {"parent": "non_cancellable"} as context:
                value = await asyncio.shield(self.body(statement, context))
            case _, context:
                value = await self.body(statement, context)
        self.saw(statement, "returned", value)

    async def do_new_job(self, statement: Json, group: TaskGroup) -> None:
        self.jobs[statement["id"]] = Future()

    async def do_print(self, statement: Json, group: TaskGroup) -> None:
        self.saw(statement, "active", not is_cancelling(asyncio.current_task()))

    async def do_inspect(self, statement: Json, group: TaskGroup) -> None:
        job = self.jobs[statement["job"]]
        cancelled = exception_of(job) is not None if job.done() else is_cancelling(job)
        state = {"active": not cancelled and not job.done(), "cancelled": cancelled, "completed": job.done()}
        self.saw(statement, "state", state)

    async def do_cancel(self, statement: Json, group: TaskGroup) -> None:
        self.jobs[statement["job"]].cancel()

    async def do_join(self, statement: Json, group: TaskGroup) -> None:
        await asyncio.wait([self.jobs[statement["job"]]])

    async def do_join_all(self, statement: Json, group: TaskGroup) -> None:
        if statement["jobs"]:
            await asyncio.wait([self.jobs[job] for job in statement["jobs"]])

    async def do_cancel_and_join(self, statement: Json, group: TaskGroup) -> None:
        await self.do_cancel(statement, group)
        await self.do_join(statement, group)

    async def do_await(self, statement: Json, group: TaskGroup) -> None:
        self.saw(statement, "returned", await self.jobs[statement["job"]])

    async def do_await_all(self, statement: Json, group: TaskGroup) -> None:
        self.saw(statement, "returned", await asyncio.gather(*(self.jobs[job] for job in statement["jobs"])))

    async def do_complete(self, statement: Json, group: TaskGroup) -> None:
        future = self.jobs[statement["job"]]
        try:
            if "exception" in statement:
                future.set_exception(Failure(f"e{statement['id']}"))
            else:
                future.set_result(statement["id"])
        except asyncio.InvalidStateError:
            self.saw(statement, "returned", False)
        else:
            self.saw(statement, "returned", True)

    do_complete_exceptionally = do_complete

    async def do_on_completion(self, statement: Json, group: TaskGroup) -> None:
        def handler(job: Future[int]) -> None:
            exception = exception_of(job)
            self.saw(statement, "completed", exception and self.describe(exception))
            # A handler's statements never suspend, so one step runs them all.
            next(self.block(statement["body"], group).__await__(), None)

        job = self.jobs[statement["job"]]
        job.add_done_callback(handler)
        self.disposals[statement["id"]] = lambda: job.remove_done_callback(handler)

    async def do_dispose(self, statement: Json, group: TaskGroup) -> None:
        self.disposals[statement["handler"]]()

    async def do_delay(self, statement: Json, group: TaskGroup) -> None:
        await asyncio.sleep(statement["millis"])

    async def do_yield(self, statement: Json, group: TaskGroup) -> None:
        await asyncio.sleep(0)

    async def do_await_cancellation(self, statement: Json, group: TaskGroup) -> None:
        await Future()

    async def do_new_mutex(self, statement: Json, group: TaskGroup) -> None:
        self.locks[statement["id"]] = asyncio.Lock()

    async def do_new_semaphore(self, statement: Json, group: TaskGroup) -> None:
        number = statement["id"]
        self.locks[number] = self.semaphores[number] = asyncio.BoundedSemaphore(statement["permits"])

    async def do_acquire(self, statement: Json, group: TaskGroup) -> None:
        await self.semaphores[statement["lock"]].acquire()
        self.saw(statement, "status", "done")

    async def do_try_acquire(self, statement: Json, group: TaskGroup) -> None:
        if self.semaphores[statement["lock"]].locked():
            self.saw(statement, "status", "failed")
        else:
            await self.do_acquire(statement, group)

    async def do_release(self, statement: Json, group: TaskGroup) -> None:
        with self.status(statement, {ValueError: "refused"}):
            self.semaphores[statement["lock"]].release()

    async def do_new_channel(self, statement: Json, group: TaskGroup) -> None:
        self.queues[statement["id"]] = asyncio.Queue(statement["capacity"] or 0)

    async def do_send(self, statement: Json, group: TaskGroup) -> None:
        await self.queues[statement["channel"]].put(statement["id"])
        self.saw(statement, "status", "done")

    async def do_try_send(self, statement: Json, group: TaskGroup) -> None:
        with self.status(statement, {asyncio.QueueFull: "failed"}):
            self.queues[statement["channel"]].put_nowait(statement["id"])

    async def do_receive(self, statement: Json, group: TaskGroup) -> None:
        self.saw(statement, "received", await self.queues[statement["channel"]].get())

    async def do_try_receive(self, statement: Json, group: TaskGroup) -> None:
        with self.status(statement, {asyncio.QueueEmpty: "failed"}, otherwise=None):
            self.saw(statement, "received", self.queues[statement["channel"]].get_nowait())


def is_cancelling(job: Future[Any] | None) -> bool:
    return isinstance(job, asyncio.Task) and job.cancelling() > 0


def exception_of(job: Future[int]) -> BaseException | None:
    return asyncio.CancelledError() if job.cancelled() else job.exception()


if __name__ == "__main__":
    serve(OnAsyncio)

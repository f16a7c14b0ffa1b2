"""The protocol's loop, and the statements that are plain Python in any runtime."""

import json
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, Generic, TypeVar

Json = dict[str, Any]
Errors = dict[type[Exception], str]
Group = TypeVar("Group")

NAME: ContextVar[str | None] = ContextVar("name", default=None)


class Failure(Exception):
    """What a `throw` statement throws."""


class Interpreter(Generic[Group]):
    """Runs one program. A statement `x` is the method `do_x`, which gets the group that it stands in."""

    RUNTIME: ClassVar[str]
    FEATURES: ClassVar[str]
    CANCELLATION: ClassVar[type[BaseException]]
    TIMEOUT: ClassVar[type[BaseException]]

    def __init__(self) -> None:
        self.events: list[Json] = []
        self.uncaught: list[Json] = []
        self.groups: dict[int, Group] = {}
        self.locks: dict[int, AbstractAsyncContextManager[object]] = {}
        self.answer: Json | None = None

    def run(self, root: Json) -> None:
        """Runs the root on a virtual clock, and calls `end`."""
        raise NotImplementedError

    def end(self, how: str, thrown: BaseException | None = None) -> None:
        """Fixes the answer. Later statements are skipped, so that what is left can be wound up."""
        if self.answer is None:
            uncaught = self.uncaught + ([self.describe(thrown)] if thrown else [])
            self.answer = {"events": self.events.copy(), "uncaught": uncaught, "end": how}

    async def until_end(self, root: Awaitable[object]) -> None:
        try:
            await root
        except BaseException as thrown:
            self.end("threw", thrown)
        self.end("returned")

    async def block(self, statements: list[Json], group: Group) -> None:
        for statement in statements:
            if self.answer is None:
                await getattr(self, "do_" + statement["do"])(statement, group)

    def receiver(self, builder: Json, current: Group) -> Group:
        on = builder["on"]
        return current if on == "current" else self.groups[on["enclosing"]]

    def saw(self, statement: Json, what: str, value: object) -> None:
        self.events.append({"at": statement["id"], what: value})

    def describe(self, exception: BaseException) -> Json:
        if isinstance(exception, BaseExceptionGroup):
            return {"kind": "group", "suppressed": [self.describe(it) for it in exception.exceptions]}
        kinds = {Failure: "failure", self.CANCELLATION: "cancellation", self.TIMEOUT: "timeout"}
        return {"kind": kinds.get(type(exception), "other"), "message": str(exception)}

    def is_cancellation(self, exception: BaseException) -> bool:
        if isinstance(exception, BaseExceptionGroup):
            return all(self.is_cancellation(it) for it in exception.exceptions)
        return isinstance(exception, self.CANCELLATION | self.TIMEOUT)

    async def do_print_name(self, statement: Json, group: Group) -> None:
        self.saw(statement, "name", NAME.get())

    async def do_throw(self, statement: Json, group: Group) -> None:
        raise Failure(f"e{statement['id']}")

    async def do_with_lock(self, statement: Json, group: Group) -> None:
        is_held = False
        try:
            async with self.locks[statement["lock"]]:
                is_held = True
                self.saw(statement, "status", "done")
                await self.block(statement["body"], group)
        finally:
            if is_held:
                self.saw(statement, "status", "done")

    @contextmanager
    def status(self, statement: Json, errors: Errors, otherwise: str | None = "done") -> Iterator[None]:
        """Records how a call on a lock or a channel ends. `errors` has the status that each of them stands for."""
        try:
            yield
        except tuple(errors) as error:
            self.saw(statement, "status", errors[type(error)])
        else:
            if otherwise:
                self.saw(statement, "status", otherwise)

    async def do_try(self, statement: Json, group: Group) -> None:
        clause = statement["catch"]
        try:
            await self.block(statement["body"], group)
        except BaseException as exception:
            kind = "cancellation" if self.is_cancellation(exception) else "failure"
            if clause is None or clause["class"] not in ("any", kind):
                raise
            self.saw(statement, "caught", self.describe(exception))
            if clause["rethrow"]:
                raise
        finally:
            await self.block(statement["finally"], group)


@contextmanager
def named(statement: Json, context: Json) -> Iterator[None]:
    """A context's name is a context variable."""
    token = NAME.set(f"n{statement['id']}" if context["named"] else NAME.get())
    try:
        yield
    finally:
        NAME.reset(token)


def scope_kind(statement: Json) -> tuple[str, Any]:
    """The name of a scope's builder, and its argument."""
    kind = statement["kind"]
    return (kind, None) if isinstance(kind, str) else next(iter(kind.items()))


def serve(make: Callable[[], Interpreter[Any]]) -> None:
    def say(message: Json) -> None:
        print(json.dumps(message), flush=True)

    sample = make()
    say({"protocol": 1, "runtime": sample.RUNTIME, "level": "portable", "features": sample.FEATURES.split()})
    for line in sys.stdin:
        request = json.loads(line)
        interpreter = make()
        interpreter.run({"id": 0, "body": request["program"]["body"]})
        say({"id": request["id"], "run": interpreter.answer})

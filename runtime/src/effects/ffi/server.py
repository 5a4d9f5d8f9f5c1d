"""Serves a run's `ffi` calls, one line of JSON each way. Its arguments are the granted modules."""

from __future__ import annotations

import contextlib
import errno
import importlib
import io
import json
import os
import re
import sys
from types import ModuleType

GRANTED = set(sys.argv[1:])
DATA = (type(None), bool, int, float, complex, str, bytes, bytearray, list, tuple, dict, set, frozenset)
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
CONVERSIONS = {"str": str, "int": int, "float": float}

held: dict[int, object] = {}
created = 0


class Refused(BaseException):
    """A call reached code from a module that is not granted. No `except Exception` catches it."""


class Failed(Exception):
    """A failure whose message is the whole reason."""


class Captured(io.BytesIO):
    def close(self) -> None:
        """Stays open for the next call."""


def home_of(thing: object) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    home = getattr(thing, "__module__", None)
    if isinstance(home, str):
        return home
    owner = getattr(thing, "__self__", getattr(thing, "__objclass__", None))
    return type(thing).__module__ if owner is None else home_of(owner)


def judged(thing: object) -> object:
    if GRANTED and type(thing) not in DATA:
        home = home_of(thing).split(".")[0]
        if home not in GRANTED:
            raise Refused(home)
    return thing


def reach(thing: object, path: str) -> object:
    for name in path.split("."):
        thing = judged(getattr(thing, name))
    return thing


def hold(thing: object) -> int:
    global created
    judged(thing)
    created += 1
    held[created] = thing
    return created


def look_up(handle: object) -> object:
    if not isinstance(handle, int) or handle not in held:
        raise Failed("that handle is closed, or was never given")
    return held[handle]


def decoded(value: object) -> object:
    try:
        return value.decode() if isinstance(value, (bytes, bytearray)) else value
    except UnicodeDecodeError:
        raise Failed("the result is bytes that are not UTF-8; `py_new` keeps them in Python") from None


def as_json(value: object) -> str:
    try:
        return json.dumps(decoded(value), ensure_ascii=False)
    except (TypeError, ValueError):
        return json.dumps({"handle": hold(value)})


def is_handle(value: object) -> bool:
    return isinstance(value, dict) and list(value) == ["handle"]


def call(function: object, args: list[object], keywords: dict[str, object]) -> object:
    if not callable(function):
        raise Failed(f"a {type(function).__name__} cannot be called")
    return function(*args, **keywords)


def call_with_json(function: object, text: str) -> object:
    args = json.loads(text)
    if not isinstance(args, list):
        raise Failed('the arguments are a JSON array, such as [1, "two"]')
    keywords = args.pop() if args and isinstance(args[-1], dict) and not is_handle(args[-1]) else {}
    args = [look_up(arg["handle"]) if is_handle(arg) else arg for arg in args]
    return call(
        function,
        args,
        {key: look_up(arg["handle"]) if is_handle(arg) else arg for key, arg in keywords.items()},
    )


def loosely(text: str) -> object:
    for convert in (int, float):
        with contextlib.suppress(ValueError):
            return convert(text)
    return text


def call_with_texts(function: object, texts: list[str]) -> object:
    """Text such as 007 becomes a number only for a function that takes no text."""
    numbers = [json.loads(text) if NUMBER.fullmatch(text) else text for text in texts]
    attempts: list[list[object]] = []
    forms: list[list[object]] = [numbers, [*texts], [*map(loosely, texts)], [text.encode() for text in texts]]
    for form in forms:
        if form not in attempts:
            attempts.append(form)
    errors: list[Exception] = []
    for args in attempts:
        try:
            return call(function, args, {})
        except (TypeError, AttributeError, OSError) as error:
            # A function that takes a path reads a number as a file descriptor.
            if isinstance(error, OSError) and error.errno != errno.EBADF:
                raise
            errors.append(error)
    raise errors[0]


def answer(verb: str, subject: str, name: str, args: str, wanted: str) -> dict[str, str]:
    if verb == "close":
        close = getattr(held.pop(int(subject), None), "close", None)
        if callable(close):
            close()
        return {"result": ""}
    target = reach(
        look_up(int(subject)) if verb in ("method", "field") else importlib.import_module(subject), name
    )
    if verb == "field":
        return {"result": as_json(target)}
    if verb == "plain":
        return {"result": str(CONVERSIONS[wanted](decoded(call_with_texts(target, json.loads(args)))))}
    result = call_with_json(target, args)
    return (
        {"result": str(hold(result)), "type": type(result).__name__}
        if verb == "create"
        else {"result": as_json(result)}
    )


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    streams = Captured(), Captured()
    sys.stdout, sys.stderr = (io.TextIOWrapper(stream, "utf-8", write_through=True) for stream in streams)
    for line in requests:
        try:
            reply = answer(*json.loads(line))
        except Refused as refusal:
            reply = {"refused": str(refusal)}
        except Failed as failure:
            reply = {"failure": str(failure)}
        except MemoryError:
            reply = {"exhausted": ""}
        except (Exception, SystemExit) as error:
            reply = {"failure": f"{type(error).__name__}: {error}"}
        try:
            printed = {
                name: stream.getvalue().decode() for name, stream in zip(("stdout", "stderr"), streams)
            }
            encoded = json.dumps({**reply, **printed}, ensure_ascii=False).encode()
        except UnicodeError:
            reason = "what Python returned or printed is not UTF-8"
            encoded = json.dumps({"failure": reason, "stdout": "", "stderr": ""}).encode()
        for stream in streams:
            stream.seek(0)
            stream.truncate()
        replies.write(encoded + b"\n")
        replies.flush()
    held.clear()


serve()

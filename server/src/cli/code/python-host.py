"""The process that runs a Python function, with the standard library alone.

It speaks the messages of `host-messages.ts` and of `sdk/src/code/messages.ts`.
"""
import sys

# Python put this file's folder first. And a cached module would hide an edit made within the same second.
if __name__ == "__main__" and not getattr(sys.flags, "safe_path", False):
    del sys.path[0]
sys.dont_write_bytecode = True

import importlib
import importlib.util
import inspect
import json
import os
import queue
import threading
import time

MAX_RESULT_BYTES = 10000000
MAX_MESSAGE_LENGTH = 2000
TOO_LARGE = "The result is over the limit of 10 MB."
# How long a cancelled function has to notice its signal before it is interrupted.
CANCEL_GRACE_SECONDS = 1
# As in `sdk/src/code/stalls.ts`.
TICK_MS, BLOCK_MS, STALL_MS = 10, 20, 50
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class Refusal(Exception):
    """Its message is the whole error."""


# Loading


def load_module(file, folder):
    here = top = os.path.dirname(file)
    while os.path.isfile(os.path.join(top, "__init__.py")) and os.path.dirname(top) != top:
        top = os.path.dirname(top)
    sys.path[:0] = dict.fromkeys([top, here, folder])
    sys.path.append(os.path.join(folder, "src"))
    parts = os.path.relpath(file, top)[: -len(".py")].split(os.sep)
    if parts[-1] == "__init__":
        parts.pop()
    name = ".".join(parts)
    if top != here and parts[0] not in sys.modules and not any("." in part for part in parts):
        return importlib.import_module(name)
    if name in sys.modules or "." in name:
        name = "forge_" + name.replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, file)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_function(options):
    module = load_module(options["file"], options["folder"])
    (name,) = options["names"]
    function = module if name else None
    for part in name.split(".") if name else []:
        function = getattr(function, part, None)
    if callable(function):
        return function
    choices = [
        "%s#%s" % (options["written"], key)
        for key, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__ and not key.startswith("_")
    ]
    problem = 'It has no function "%s".' % name if name else "Name its function after a #."
    raise Refusal(problem + (" Use %s." % " or ".join(choices[:10]) if choices else ""))


def find_context_parameter(function):
    """An optional parameter is the function's own setting, unless its name says otherwise."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    for index, each in enumerate(parameters[1:]):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        if each.name in ("context", "ctx") or (index == 0 and each.default is each.empty):
            return each
    return None


# Errors


def read(value, name):
    try:
        return getattr(value, name, None)
    except Exception:
        return None


def list_causes(error):
    chain = []
    while error is not None and len(chain) < 5:
        chain.append(error)
        error = error.__cause__ or next(iter(read(error, "exceptions") or []), None)
    return chain


def find_place(error, folder):
    places = []
    trace = error.__traceback__
    while trace:
        places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    for file, line in reversed(places):
        is_library = file.startswith((STANDARD_LIBRARY, "<")) or "site-packages" in file or "dist-packages" in file
        if not is_library and file != __file__ and os.path.isfile(file):
            return " (%s:%s)" % (os.path.relpath(file, folder).replace(os.sep, "/"), line)
    return ""


def find_http_status(error):
    """Where OpenAI's, Anthropic's and Google's clients, httpx, requests, aiohttp and urllib keep it."""
    holders = [error, read(error, "response")]
    for status in (read(holder, name) for holder in holders for name in ("status_code", "status", "code")):
        if isinstance(status, int) and 400 <= status <= 599 and not isinstance(error, SystemExit):
            items = read(read(error, "headers") or read(holders[1], "headers"), "items")
            headers = {str(name).lower(): str(value) for name, value in (items() if items else [])}
            return {"status": int(status), "headers": {k: v for k, v in headers.items() if k.startswith("retry-after")}}
    return {}


# The classes of the standard library, OpenAI's and Anthropic's clients, httpx, requests and aiohttp.
NETWORK_ERRORS = {
    "ConnectionError", "gaierror", "IncompleteRead", "APIConnectionError", "NetworkError", "RemoteProtocolError",
    "ConnectTimeout", "ReadTimeout", "ChunkedEncodingError", "ClientConnectionError", "ClientPayloadError",
}


def find_network_failure(chain):
    """urllib keeps its cause as `reason`. No retry mends a certificate that was refused."""
    errors = chain + [read(error, "reason") for error in chain]
    is_network = any(kind.__name__ in NETWORK_ERRORS for error in errors for kind in type(error).__mro__)
    is_refused = any("CERTIFICATE_VERIFY_FAILED" in str(error) for error in chain)
    return {"isNetwork": True} if is_network and not is_refused else {}


def format_message(error):
    if isinstance(error, SystemExit):
        return "The code called sys.exit(%s)" % ("" if error.code is None else repr(error.code))
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return type(error).__name__ + (": %s" % text if text else "")


def describe_error(error, folder):
    if isinstance(error, Refusal):
        return {"error": str(error)}
    try:
        chain = list_causes(error)
        message = format_message(error)
        for cause in chain[1:]:
            if str(cause) not in message:
                message += ": " + format_message(cause)
        if len(message) > MAX_MESSAGE_LENGTH:
            message = message[:MAX_MESSAGE_LENGTH] + "\u2026"
        place = next(filter(None, (find_place(each, folder) for each in chain)), "")
        return dict(next(filter(None, map(find_http_status, chain)), find_network_failure(chain)), error=message + place)
    except Exception:
        return {"error": "The code raised a %s that cannot be read." % type(error).__name__}


# Results


def convert(value):
    """Gives JSON's nearest value for one that `json` does not know."""
    import collections.abc
    import dataclasses
    import datetime
    import decimal
    import enum
    import pathlib
    import uuid

    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        # Pydantic 2, NumPy and PyTorch, many clients' replies, and Pydantic 1.
        for name in ("model_dump", "tolist", "to_dict", "dict"):
            if callable(read(value, name)):
                return getattr(value, name)()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, (uuid.UUID, pathlib.PurePath)):
        return str(value)
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "replace")
    if isinstance(value, collections.abc.Mapping):
        return dict(value)
    if isinstance(value, collections.abc.Set):
        return sorted(value, key=repr)
    raise Refusal("The result is not JSON: it holds a value of type %s." % type(value).__name__)


ENCODER = json.JSONEncoder(default=convert, allow_nan=False, ensure_ascii=False, separators=(",", ":"))


def write_json(value):
    if isinstance(value, BaseException):
        raise value
    try:
        text = ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise Refusal("The result is not JSON: %s." % error)
    if len(text.encode("utf-8", "replace")) > MAX_RESULT_BYTES:
        raise Refusal(TOO_LARGE)
    return {"json": text}


class Stream:
    """Text is joined, and objects become lines of JSON."""

    def __init__(self, started_at):
        self.started_at = started_at
        self.chunks = []
        self.size = 0
        self.is_text = None

    def add(self, chunk):
        is_text = isinstance(chunk, str)
        text = chunk if is_text else write_json(chunk)["json"] + "\n"
        if self.is_text == (not is_text) or not (is_text or text.startswith("{")):
            raise Refusal("The result is a stream that is neither all text nor all objects. Read it, and return the reply.")
        self.is_text = is_text
        self.size += len(text.encode("utf-8", "replace"))
        if self.size > MAX_RESULT_BYTES:
            raise Refusal(TOO_LARGE)
        at_ms = int((time.perf_counter() - self.started_at) * 1000)
        if self.chunks and self.chunks[-1]["atMs"] == at_ms:
            self.chunks[-1]["text"] += text
        else:
            self.chunks.append({"text": text, "atMs": at_ms})

    def write(self):
        if self.is_text is False:
            return {"reply": {"status": 200, "headers": {"content-type": "application/x-ndjson"}, "chunks": self.chunks}}
        return write_json("".join(chunk["text"] for chunk in self.chunks))


def write_result(value, call):
    if not hasattr(type(value), "__next__"):
        return write_json(value)
    stream = Stream(call.started_at)
    for chunk in value:
        stream.add(chunk)
    return stream.write()


def is_async_stream(value):
    return hasattr(type(value), "__anext__")


async def write_async_result(value, call):
    while inspect.isawaitable(value):
        value = await value
    if not is_async_stream(value):
        return write_result(value, call)
    stream = Stream(call.started_at)
    async for chunk in value:
        stream.add(chunk)
    return stream.write()


# Serving


class Call:
    def __init__(self, message):
        self.id = message["id"]
        self.request = message["request"]
        self.started_at = None
        self.signal = self.session = self.task = self.thread = None


class Stalls:
    """Finds the time for which the calls on an event loop hold each other up. Only the loop's thread uses it."""

    def __init__(self, loop, post):
        self.loop, self.post = loop, post
        self.count = self.marked_at = self.stalled_ms = self.turn_ms = 0
        self.timer = self.just_begun = None

    def read_stalled_ms(self):
        return self.stalled_ms + (self.turn_ms if self.turn_ms > STALL_MS else 0)

    def tick(self):
        self.mark(self.just_begun)
        self.stalled_ms, self.turn_ms = self.read_stalled_ms(), 0
        self.timer = self.loop.call_later(TICK_MS / 1000, self.tick) if self.count else None

    def mark(self, call):
        ms = time.perf_counter() * 1000 - self.marked_at
        self.marked_at += ms
        self.just_begun = None
        if self.count > 1:
            self.turn_ms += ms
        if call and ms > BLOCK_MS:
            self.post({"type": "blocked", "id": call.id, "ms": ms})

    def begin(self, call):
        self.timer = self.timer or self.loop.call_later(TICK_MS / 1000, self.tick)
        self.mark(self.just_begun)
        self.count += 1
        self.just_begun = call
        return self.stalled_ms + self.turn_ms

    def end(self, call, before):
        """Gives the time for which other calls may have held the loop. `before` is what `begin` gave."""
        self.mark(call)
        self.count -= 1
        return max(0, self.read_stalled_ms() - before)


def read_other_threads_ms():
    return (time.process_time() - time.thread_time()) * 1000


class Host:
    """Blocking functions run on threads, of which the main thread is the first. Async ones share one event loop."""

    def __init__(self, options, function, send):
        self.folder = options["folder"]
        self.is_agent = options["role"] == "agent"
        self.function = function
        self.context_parameter = find_context_parameter(function) if self.is_agent else None
        self.send = send
        self.calls = {}
        self.jobs = queue.SimpleQueue()
        self.outbox = queue.SimpleQueue()
        self.lock = threading.Lock()
        self.idle_threads = 1
        self.loop = self.stalls = None
        self.is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)

    def serve(self, requests):
        if self.is_async:
            self.create_loop()
        start_thread(self.write_replies)
        start_thread(self.read_requests, requests)
        self.send({"isReady": True})
        self.run_loop() if self.is_async else self.work()

    def write_replies(self):
        while True:
            batch = [self.outbox.get()]
            while not self.outbox.empty():
                batch.append(self.outbox.get())
            self.send({"forgeCode": batch})

    def read_requests(self, requests):
        try:
            for line in requests:
                for message in json.loads(line)["forgeCode"]:
                    getattr(self, "on_" + message["type"])(message)
        finally:
            exit_now(0)

    def on_ping(self, message):
        pong = {"type": "pong", "id": message["id"]}
        if self.loop:
            # Twice, so that it comes after the first step of each task that is waiting.
            self.loop.call_soon_threadsafe(self.loop.call_soon, self.outbox.put, pong)
        else:
            self.outbox.put(pong)

    def on_call(self, message):
        call = self.calls[message["id"]] = Call(message)
        if self.is_async:
            return self.start_task(call, lambda: self.invoke(call))
        with self.lock:
            has_idle_thread = self.idle_threads > 0
            self.idle_threads -= has_idle_thread
        self.jobs.put(call)
        if not has_idle_thread:
            start_thread(self.work)

    def on_cancel(self, message):
        call = self.calls.pop(message["id"], None)
        if call is None:
            return
        if call.signal:
            call.signal.set()
        if self.loop:
            self.loop.call_soon_threadsafe(lambda: call.task and call.task.cancel())
        if call.thread:
            start_thread(self.interrupt, call)

    def interrupt(self, call):
        """A thread cannot be killed, but it can be made to raise at its next line."""
        import ctypes

        time.sleep(CANCEL_GRACE_SECONDS)
        with self.lock:
            if call.thread:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(call.thread), ctypes.py_object(SystemExit))

    def invoke(self, call):
        call.started_at = time.perf_counter()
        request = json.loads(call.request)
        if not self.is_agent:
            return self.function(request)
        parameter = self.context_parameter
        if parameter is None:
            return self.function(request["input"])
        call.signal = threading.Event()
        context = dict(request["context"], signal=call.signal)
        call.session = context.get("session")
        if parameter.kind == parameter.POSITIONAL_ONLY:
            return self.function(request["input"], context)
        return self.function(request["input"], **{parameter.name: context})

    def answer(self, call, returned, held_ms):
        if self.calls.pop(call.id, None):
            latency = (time.perf_counter() - call.started_at) * 1000
            times = {"latencyMs": latency, "heldMs": held_ms}
            self.outbox.put(dict(returned, type="result", id=call.id, session=call.session, **times))

    def work(self):
        while True:
            try:
                self.run_blocking(self.jobs.get())
            except SystemExit:
                # An interruption came just as its call ended.
                pass

    def run_blocking(self, call):
        returned = None
        was_shared, others_before = len(self.calls) > 1, read_other_threads_ms()
        try:
            call.thread = threading.get_ident()
            value = self.invoke(call) if call.id in self.calls else None
            if inspect.isawaitable(value) or is_async_stream(value):
                self.start_task(call, lambda: value)
            else:
                returned = write_result(value, call)
        except BaseException as error:
            returned = describe_error(error, self.folder)
        with self.lock:
            call.thread = None
            self.idle_threads += 1
        if returned:
            # Threads that compute take turns. Those that mostly wait do not hold each other up.
            others_ms = read_other_threads_ms() - others_before if was_shared or len(self.calls) > 1 else 0
            is_held = others_ms > (time.perf_counter() - (call.started_at or 0)) * 1000 / 4
            self.answer(call, returned, others_ms if is_held else 0)

    def create_loop(self):
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        loop = asyncio.new_event_loop()
        # The default has a few threads for each core, which would limit `asyncio.to_thread`.
        loop.set_default_executor(ThreadPoolExecutor(1024))
        self.stalls = Stalls(loop, self.outbox.put)
        self.loop = loop

    def run_loop(self):
        import asyncio

        asyncio.set_event_loop(self.loop)
        while True:
            try:
                self.loop.run_forever()
            except SystemExit:
                # From a task that the code started. Whatever awaits that task gets it too.
                pass

    def start_task(self, call, get_value):
        with self.lock:
            if self.loop is None:
                self.create_loop()
                start_thread(self.run_loop)

        async def run():
            if call.id not in self.calls:
                return
            before = self.stalls.begin(call)
            try:
                returned = await write_async_result(get_value(), call)
            except BaseException as error:
                returned = describe_error(error, self.folder)
            self.answer(call, returned, self.stalls.end(call, before))

        self.loop.call_soon_threadsafe(lambda: setattr(call, "task", self.loop.create_task(run())))


def start_thread(target, *args):
    threading.Thread(target=target, args=args, daemon=True).start()


def exit_now(code):
    """Runs exit handlers, which flush traces and logs, but waits for no thread."""
    import atexit

    try:
        atexit._run_exitfuncs()
    finally:
        os._exit(code)


def main():
    options = json.loads(sys.argv.pop())
    for descriptor in (3, 4):
        os.set_inheritable(descriptor, False)
    requests, replies = open(3, "rb"), open(4, "wb")

    def send(message):
        try:
            replies.write(json.dumps(message).encode() + b"\n")
            replies.flush()
        except OSError:
            os._exit(1)

    if sys.version_info < (3, 8):
        send({"loadError": "It needs Python 3.8 or later, and %s is older." % sys.executable})
        exit_now(1)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        function = load_function(options)
    except BaseException as error:
        advice = " It was run by %s." % sys.executable if isinstance(error, ModuleNotFoundError) else ""
        send({"loadError": describe_error(error, options["folder"])["error"] + advice})
        exit_now(1)
    Host(options, function, send).serve(requests)


if __name__ == "__main__":
    main()

"""Talks to a compiled batch of formulas; runner.hpp is the other end."""
import struct
import subprocess
import threading
from dataclasses import dataclass

import dtypes

PATIENCE = 120  # seconds for one program


class Crash(Exception):
    pass


@dataclass
class Outcome:
    refusal: str
    used_pool: bool
    dtype: str
    shape: tuple
    elements: bytes
    buffers: list


def words(*numbers):
    return struct.pack(f"{len(numbers)}q", *numbers)


class Runner:
    def __init__(self, path):
        self.path, self.log, self.process = path, path.with_suffix(".log"), None

    def run(self, formula, program, threads):
        if not self.process:
            with self.log.open("w") as log:
                self.process = subprocess.Popen([self.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        message = [words(formula, threads, len(program.draft.buffers))]
        for buffer in program.draft.buffers:
            data = dtypes.to_bytes(buffer.data(), buffer.dtype)
            message += [words(buffer.misaligned, len(data)), data]
        arguments = [word for x in program.draft.inputs for word in x.words()]
        timer = threading.Timer(PATIENCE, self.process.kill)
        timer.start()
        try:
            self.process.stdin.write(b"".join(message) + words(len(arguments), *arguments))
            self.process.stdin.flush()
            refusal, runs, code = self.block().decode(), self.word(), self.word()
            return Outcome(
                refusal,
                runs > 0,
                dtypes.ALL[code] if code >= 0 else None,
                tuple(self.word() for _ in range(self.word())),
                self.block(),
                [self.block() for _ in program.draft.buffers],
            )
        except (EOFError, BrokenPipeError):
            self.close()
            raise Crash(f"it did not finish within {PATIENCE} seconds") from None
        finally:
            timer.cancel()

    def read(self, count):
        data = self.process.stdout.read(count)
        if len(data) < count:
            raise EOFError
        return data

    def word(self):
        return struct.unpack("q", self.read(8))[0]

    def block(self):
        return self.read(self.word())

    def close(self):
        """Raises Crash unless the process ends cleanly, with nothing leaked."""
        process, self.process = self.process, None
        if process:
            process.communicate()
            if process.returncode != 0:
                lines = [line[:240] for line in self.log.read_text(errors="replace").splitlines()[:16]]
                raise Crash("\n".join([f"it ended with status {process.returncode}", *lines]))

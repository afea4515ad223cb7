"""Compiles a batch of formulas into one runner."""
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Compiler:
    def __init__(self, command, flags, work, precompile):
        self.command = [
            command,
            "-std=c++20",
            "-O0",
            "-pthread",
            "-w",
            "-ftemplate-backtrace-limit=0",
            f"-I{HERE.parent.parent / 'include'}",
            *flags,
        ]
        self.work, self.header = work, ["-include", HERE / "runner.hpp"]
        work.mkdir(parents=True, exist_ok=True)
        if precompile:
            version = subprocess.run([command, "--version"], capture_output=True, text=True, check=True).stdout
            clang = "clang" in version
            header = work / "precompiled.hpp"
            header.write_text(f'#include "{HERE / "runner.hpp"}"\n')
            subprocess.run(
                [
                    *self.command,
                    *["-fpch-instantiate-templates"] * clang,
                    "-c",
                    "-x",
                    "c++-header",
                    header,
                    "-o",
                    f"{header}.{'pch' if clang else 'gch'}",
                ],
                check=True,
            )
            self.command += ["-ferror-limit=0"] * clang
            self.header = ["-include", header]

    def compile(self, name, formulas, *options):
        """Returns the compiler's errors, if it fails."""
        # Each formula gets a file name, by which an error may say whose it is.
        parts = [f'#line 1 "formula_{seed}"\nnamespace f{seed} {{\n{text}}}\n' for seed, text in formulas.items()]
        table = ", ".join(f"f{seed}::run" for seed in formulas)
        source = self.work / f"{name}.cpp"
        source.write_text("".join(parts) + f'#line 1 "main"\nint main() {{ runner::serve({{{table}}}); }}\n')
        result = subprocess.run([*self.command, *self.header, source, *options], capture_output=True, text=True)
        return result.returncode and (result.stderr or "error: the compiler was killed")

    def culprits(self, name, formulas, errors):
        """The formulas that do not compile, each with its error."""
        lines, found, last = errors.splitlines(), {}, errors[:600]
        for line in lines:
            last = line[:600] if "error" in line else last
            if match := re.match(r"formula_(\d+):", line):
                found.setdefault(int(match[1]), last)
        if found:
            return found
        if len(formulas) == 1:
            return dict.fromkeys(formulas, next((line[:600] for line in lines if "error" in line), last))
        listed = list(formulas.items())
        for half in map(dict, (listed[: len(listed) // 2], listed[len(listed) // 2 :])):
            if own := self.compile(name, half, "-fsyntax-only"):
                return self.culprits(name, half, own)
        raise RuntimeError(errors[:4000])

    def build(self, name, formulas):
        """`formulas` maps seeds to C++. Returns the runner, the seeds in it, and the errors of those left out."""
        formulas, left_out, runner = dict(formulas), {}, self.work / name
        while errors := self.compile(name, formulas, "-o", runner):
            if not formulas:
                raise RuntimeError(errors[:4000])
            for seed, error in self.culprits(name, formulas, errors).items():
                left_out[seed] = f"{error}\n{formulas.pop(seed)}"
        return runner, list(formulas), left_out

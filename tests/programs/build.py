"""Compiles a batch of formulas into one runner."""
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Compiler:
    def __init__(self, command, flags, work, precompile):
        self.command = [command, "-std=c++20", "-O0", "-pthread", "-w", f"-I{HERE.parent.parent / 'include'}", *flags]
        self.work, self.header = work, ["-include", HERE / "runner.hpp"]
        work.mkdir(parents=True, exist_ok=True)
        if precompile:
            version = subprocess.run([command, "--version"], capture_output=True, text=True, check=True).stdout
            clang = "clang" in version
            header = work / "precompiled.hpp"
            header.write_text(f'#include "{HERE / "runner.hpp"}"\n')
            subprocess.run([*self.command, *["-fpch-instantiate-templates"] * clang, "-c", "-x", "c++-header", header,
                            "-o", f"{header}.{'pch' if clang else 'gch'}"], check=True)
            self.command += ["-ferror-limit=0"] * clang
            self.header = ["-include", header]

    def build(self, name, formulas):
        """`formulas` maps seeds to C++. Returns the runner, the seeds in it, and the errors of those left out."""
        formulas, errors = dict(formulas), {}
        source, runner = self.work / f"{name}.cpp", self.work / name
        while True:
            # Each formula gets a file name, by which a compiler's error says whose it is.
            parts = [f'#line 1 "formula_{seed}"\nnamespace f{seed} {{\n{text}}}\n' for seed, text in formulas.items()]
            table = ", ".join(f"f{seed}::run" for seed in formulas)
            source.write_text("".join(parts) + f'#line 1 "main"\nint main() {{ runner::serve({{{table}}}); }}\n')
            result = subprocess.run([*self.command, *self.header, source, "-o", runner], capture_output=True, text=True)
            if result.returncode == 0:
                return runner, list(formulas), errors
            blamed = {int(seed) for seed in re.findall(r"formula_(\d+):", result.stderr)} & set(formulas)
            if not blamed:
                raise RuntimeError(result.stderr[:4000])
            lines = result.stderr.splitlines()
            for seed in blamed:
                own = next(i for i, line in enumerate(lines) if f"formula_{seed}:" in line)
                nearest = min((i for i, line in enumerate(lines) if "error" in line), key=lambda i: (i > own, abs(i - own)))
                errors[seed] = f"{lines[nearest][:600]}\n{formulas.pop(seed)}"

"""The short run for CTest: a few formulas must pass, and the same harness must catch planted faults.

usage: quick.py COMPILER FLAGS FOLDER
"""
import collections
import shlex
import sys
from pathlib import Path

import fuzz  # first, as it sets NumPy up
from build import Compiler
from program import programs
from runner import Runner

SEEDS = range(15, 25)
EACH = 40

# C++ to put in place of a formula's own, where RUN runs the formula; and what the harness must then say.
RUN = "f{seed}::run(in);"
FAULTS = [
    (RUN + "if (!in.elements.empty()) in.elements.back() ^= 0x40;", "elements differ"),
    (RUN + "in.type = (in.type + 1) % 15;", "it gives"),
    (RUN + "in.extents = sc::any_shape{{in.extents.size(), 1, 1}};", "it gives"),
    (RUN + "if (in.buffers[0].bytes > 0) in.buffers[0].data()[0] ^= 1;", "should only read"),
    (RUN + "if (in.pool.threads > 0 && !in.elements.empty()) in.elements[0] ^= 1;", "other bits"),
    ("try {{" + RUN + "}} catch (...) {{}}", "NumPy refuses it"),
    ('throw std::out_of_range("planted");', "NumPy accepts it"),
    ("std::_Exit(3);", "status 3"),
]


def suits_faults(seed, formula):
    drawn = list(programs(seed, EACH, formula))
    return drawn[0].threads and not drawn[0].target and any(program.refused for program in drawn)


def main(command, flags, work):
    formulas = dict(fuzz.draw_formulas(SEEDS))
    victim = next(seed for seed, formula in formulas.items() if suits_faults(seed, formula))
    planted = {
        SEEDS.stop + i: f"void run(runner::input& in) {{ {text.format(seed=victim)} }}\n"
        for i, (text, _) in enumerate(FAULTS)
    }
    compiler = Compiler(command, shlex.split(flags), Path(work), precompile=False)
    path, _, errors = compiler.build("quick", {**formulas, **planted})
    if errors:
        sys.exit("\n".join(errors.values()))

    runner, counts = Runner(path), collections.Counter({"formulas compiled": len(formulas)})
    problems = [
        fuzz.run_formula(runner, i, programs(seed, EACH, formulas[seed]), counts) for i, seed in enumerate(formulas)
    ]
    small = [program for program in programs(victim, EACH, formulas[victim]) if program.elements() < 5000]
    for i, (text, complaint) in enumerate(FAULTS, len(formulas)):
        report = fuzz.run_formula(runner, i, small, collections.Counter()) or ""
        if complaint not in report or f"--formula {victim}" not in report or "int main()" not in report:
            problems.append(f"a planted fault was not reported as '{complaint}': {text}\n{report}")
    runner.close()
    fuzz.print_counts(counts)
    if not counts["shared among threads"]:
        problems.append("no program was large enough for threads: choose other seeds")
    sys.exit("\n".join(filter(None, problems)) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])

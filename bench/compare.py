"""Times every runtime in interleaved rounds, one process at a time, and prints the ratios."""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ranks import output_of, print_tables
from whole import print_apps, print_compiling, print_overheads

INTERFACES = ("join", "fork", "task_group", "numafork")
BASELINES = ("serial", "copies")
RIVALS = ("oneTBB", "Taskflow", "GCC OpenMP", "LLVM OpenMP", "Java")
SECONDS_PER = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}

# Seconds in each round, by case, then by compiler and runtime.
Samples = dict[str, dict[tuple[str, str], list[float]]]


class Suite(NamedTuple):
    prefix: str
    with_clang: tuple[str, ...]
    rivals: tuple[str, ...]
    seconds: float  # The least that one timing lasts.
    unit: str
    java_class: str = ""
    java_cases: str = ""  # How the cases that it times begin.


SUITES = {
    "fork": Suite("bench", ("numafork", "openmp"), RIVALS, 0.2, "ms", "Fib", "fib(34)"),
    "loops": Suite("loops", ("numafork", "openmp", "serial"),
                   ("oneTBB", "GCC OpenMP", "LLVM OpenMP"), 0.04, "us"),
    "tasks": Suite("tasks", ("numafork",), ("oneTBB", "Taskflow", "Java"), 0.2, "us",
                   "Submit", "submit"),
    "languages": Suite("languages", ("numafork", "c", "c-openmp"),
                       ("C", "C OpenMP", "Fortran", "Fortran OpenMP"), 0.1, "us"),
}

WHOLE_PROGRAMS: dict[str, Callable[[argparse.Namespace], None]] = {
    "ranks": lambda given: print_tables(given.gcc, given.simulated, given.rounds),
    "apps": lambda given: print_apps(given.gcc, given.rounds, given.cases),
    "overheads": lambda given: print_overheads(given.gcc, given.clang, given.rounds),
    "compiling": lambda given: print_compiling(given.rounds),
}


def use_one_thread_per_core(build: Path) -> int:
    """Gives every runtime the cores that numafork would use, and returns how many there are."""
    workers = json.loads(output_of(build.parent / "tools/numafork-info", "--json"))["workers"]
    os.sched_setaffinity(0, [worker["cpus"][0] for worker in workers])
    return len(workers)


def cases_of(program: Path, wanted: str) -> list[str]:
    names = output_of(program, "--benchmark_list_tests").splitlines()
    cases = dict.fromkeys(name.split("/")[0] for name in names)
    return [case for case in cases if re.search(wanted, case)]


def run_program(program: Path, case: str, seconds: float) -> list[tuple[str, float]]:
    """Returns the seconds that the case takes under each of the program's runtimes."""
    exactly = "^" + re.sub("[()]", ".", case) + "/"
    environment = dict(os.environ)
    if "openmp" in program.name:
        environment |= {"OMP_PROC_BIND": "close", "OMP_PLACES": "cores", "OMP_STACKSIZE": "64M"}
    with tempfile.NamedTemporaryFile("r") as out:
        command = [str(program), f"--benchmark_filter={exactly}",
                   f"--benchmark_min_time={seconds}", f"--benchmark_out={out.name}"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{program} failed:\n{done.stderr}")
        runs = json.loads(out.read() or "{}").get("benchmarks", [])
    results = []
    for run in runs:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
        runtime = run["name"].split("/")[1]
        results.append((runtime, run["real_time"] * SECONDS_PER[run["time_unit"]]))
    return results


def measure(options: argparse.Namespace, suite: Suite) -> Samples:
    cores = use_one_thread_per_core(options.gcc)
    # Threads take their default stack from this. Taskflow overflows 8 MiB on UTS T3.
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, resource.RLIM_INFINITY))
    programs = [("GCC", program) for program in sorted(options.gcc.glob(f"{suite.prefix}-*"))]
    programs += [("Clang", options.clang / f"{suite.prefix}-{name}") for name in suite.with_clang]
    programs = [(compiler, program) for compiler, program in programs if program.exists()]
    samples: Samples = defaultdict(lambda: defaultdict(list))
    # A case's rounds follow one another, so that a slow minute falls on every runtime alike.
    for case in cases_of(options.gcc / f"{suite.prefix}-numafork", options.cases):
        print(f"Timing {case}, on {cores} cores", file=sys.stderr)
        for _ in range(options.rounds):
            for compiler, program in programs:
                for runtime, seconds in run_program(program, case, suite.seconds):
                    samples[case][compiler, runtime].append(seconds)
            if suite.java_class and case.startswith(suite.java_cases):
                java = output_of("java", "-cp", options.java, suite.java_class, str(cores), case)
                samples[case]["GCC", "Java"].append(float(java))
    return samples


def best_medians(runs: dict[tuple[str, str], list[float]]) -> dict[tuple[str, str], float]:
    """A rival that can be used in several ways, named "rival:way", is credited with its best."""
    best: dict[tuple[str, str], float] = {}
    for (compiler, runtime), seconds in runs.items():
        key = (compiler, runtime.split(":")[0])
        best[key] = min(statistics.median(seconds), best.get(key, float("inf")))
    return best


def three_digits(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


def table(samples: Samples, suite: Suite) -> str:
    medians = {case: best_medians(runs) for case, runs in samples.items()}
    rivals = {key for times in medians.values() for key in times if key[1] not in INTERFACES}
    order = BASELINES + RIVALS
    columns = sorted(sorted(rivals, reverse=True), key=lambda key: (*order, key[1]).index(key[1]))
    titles = [f"{name}, Clang" if compiler == "Clang" and ("GCC", name) in rivals else name
              for compiler, name in columns]
    rows = [["Case", f"GCC {suite.unit}", f"Clang {suite.unit}", *titles],
            ["---", *["--:"] * (2 + len(columns))]]
    for case, times in medians.items():
        for interface in (name for name in INTERFACES if ("GCC", name) in times):
            ours = {compiler: times[compiler, interface] for compiler in ("GCC", "Clang")}
            rows.append([case if interface == "numafork" else f"{case}: `{interface}`",
                         *(three_digits(time / SECONDS_PER[suite.unit]) for time in ours.values()),
                         *(three_digits(times[key] / ours[key[0]]) if key in times else ""
                           for key in columns)])
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    lines.append("\nA ratio is their time over ours, from the same compiler: above 1, we win.")
    skipped = [name for name in suite.rivals if all(name != key[1] for key in rivals)]
    return "\n".join(lines + [f"Skipped: {name}" for name in skipped]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    for folder in ("--gcc", "--clang", "--java", "--simulated"):
        parser.add_argument(folder, type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="rounds to take the median of")
    parser.add_argument("--suite", choices=[*SUITES, *WHOLE_PROGRAMS], help="run only this suite")
    parser.add_argument("--cases", default=".", help="a regular expression that picks cases")
    parser.add_argument("--costs", nargs="*", metavar="MACHINE",
                        help="measure the scheduler's own costs instead; MACHINE is an hwloc XML "
                             "file or synthetic string for the sleeping leaves")
    options = parser.parse_args()
    if options.costs is not None:
        sys.exit(subprocess.run([options.gcc / "scheduler-costs", *options.costs]).returncode)
    for name in [options.suite] if options.suite else [*WHOLE_PROGRAMS, *SUITES]:
        if name in WHOLE_PROGRAMS:
            WHOLE_PROGRAMS[name](options)
        elif samples := measure(options, SUITES[name]):
            print(table(samples, SUITES[name]))


if __name__ == "__main__":
    main()

"""Times whole programs: the mini-apps, life beside OpenMP, the trace and profile, and compiling."""

import os
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from ranks import ROOT

Command = Sequence[str | Path]
Side = TypeVar("Side")

SIZES = {"cg": (24, 96, 208), "barnes_hut": (4000, 40_000, 400_000), "transport": (20, 200, 2000)}
PINNED = {"OMP_PROC_BIND": "close", "OMP_PLACES": "cores"}

ONE_LOOP = {
    "its loop's header": ("numafork/loops/parallel_for.hpp", "oneapi/tbb/parallel_for.h"),
    "the whole library's": ("numafork/numafork.hpp", "oneapi/tbb.h"),
}


def run(command: Command, variables: dict[str, str]) -> str:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def print_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (titles, ["---", *["--:"] * (len(titles) - 1)], *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def duel(seconds_of: Callable[[Side], float], sides: Sequence[Side],
         rounds: int) -> tuple[float, float]:
    """Our median, and theirs over it. The two sides take turns."""
    samples = [[seconds_of(side) for side in sides] for _ in range(rounds)]
    ours, theirs = (statistics.median(each[side] for each in samples) for side in (0, 1))
    return ours, theirs / ours


def app_seconds(program: Path, size: int, ranks: int) -> float:
    """Each rank is bound to its own share of the cores."""
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
    share = len(cpus) // ranks
    masks = " ".join(",".join(cpus[rank * share:][:share]) for rank in range(ranks))
    bound = f'masks=({masks}); exec taskset -c "${{masks[$OMPI_COMM_WORLD_RANK]}}" "$0" "$1"'
    command: Command = [ROOT / "tools/local-mpirun", "mpirun", str(ranks), "bash", "-c", bound,
                        program, str(size)]
    return float(run(command, PINNED if "twin" in program.name else {}).split()[-1])


def print_apps(build: Path, rounds: int, wanted: str) -> None:
    rows = []
    for app, sizes in SIZES.items():
        for size in (each for each in sizes if re.search(wanted, f"{app}, {each}")):
            rows.append([f"{app}, {size}"])
            for ranks in (1, 2):
                pair = (build.parent / "examples" / app, build / f"{app}-twin")
                ours, ratio = duel(lambda each: app_seconds(each, size, ranks), pair, rounds)
                rows[-1] += [f"{1000 * ours:.1f}", f"{ratio:.2f}"]
    print_table(["Mini-app, size", "1 rank, ms", "twin, 1 rank", "2 ranks, ms", "twin, 2 ranks"],
                rows)


def medians(runs: dict[str, tuple[Command, dict[str, str]]],
            rounds: int) -> dict[str, dict[str, float]]:
    """Microseconds, by the run's name and then by what the program calls each line."""
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for name, (command, variables) in runs.items():
            for line in run(command, variables).splitlines():
                case, microseconds = line.split("\t")
                samples[name][case].append(float(microseconds))
    return {name: {case: statistics.median(times) for case, times in cases.items()}
            for name, cases in samples.items()}


def print_overheads(gcc: Path, clang: Path, rounds: int) -> None:
    policies: dict[str, dict[str, str]] = {"": {}, ", passive": {"OMP_WAIT_POLICY": "passive"}}
    switching = medians({
        f"{runtime} OpenMP{title}": ([build / "overheads", "switching"], PINNED | policy)
        for runtime, build in (("GCC", gcc), ("LLVM", clang))
        for title, policy in policies.items()}, rounds)
    print_table(["Two loops, us", *switching["GCC OpenMP"]],
                [[name, *(f"{time:.0f}" for time in times.values())]
                 for name, times in switching.items()])

    switches: dict[str, dict[str, str]] = {
        "off": {}, "trace": {"NUMAFORK_TRACE": os.devnull}, "profile": {"NUMAFORK_PROFILE": "1"}}
    observed = medians({name: ([gcc / "overheads", "tasks"], variables)
                        for name, variables in switches.items()}, rounds)
    print_table(["512 tasks of 10 us", "both off, us", "with the trace", "with the profile"],
                [[case, f"{off:.0f}", *(f"{observed[name][case] / off - 1:+.1%}"
                                        for name in ("trace", "profile"))]
                 for case, off in observed["off"].items()])


def compile_seconds(compiler: str, header: str) -> float:
    loop = "numafork::parallel_for" if header.startswith("numafork") else "tbb::parallel_for"
    source = (f"#include <{header}>\n"
              f"void twice(int n, double* x) {{ {loop}(0, n, [=](int i) {{ x[i] *= 2; }}); }}\n")
    start = time.perf_counter()
    subprocess.run([compiler, "-std=c++20", "-O2", f"-I{ROOT}/sched/include",
                    f"-I{ROOT}/topology/include", "-c", "-o", os.devnull, "-x", "c++", "-"],
                   input=source, text=True, check=True)
    return time.perf_counter() - start


def print_compiling(rounds: int) -> None:
    rows = []
    for title, headers in ONE_LOOP.items():
        rows.append([title])
        for compiler in ("g++", "clang++-19"):
            ours, ratio = duel(lambda each: compile_seconds(compiler, each), headers, rounds)
            rows[-1] += [f"{ours:.2f}", f"{ratio:.2f}"]
    print_table(["A file with one loop, and", "GCC, s", "oneTBB", "Clang, s", "oneTBB"], rows)

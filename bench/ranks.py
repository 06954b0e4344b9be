"""Times the MPI bridge: on two real ranks, and with sleeping tasks on many."""

import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
RANKS_ON_A_SIMULATED_NODE = 8


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_real(build: Path, ranks: int, *mode: str) -> str:
    return output_of(ROOT / "tools/local-mpirun", "mpirun", str(ranks), build / "ranks-real", *mode)


def run_simulated(program: Path, ranks: int, tasks: str) -> str:
    with tempfile.NamedTemporaryFile("w") as hosts:
        hosts.writelines(f"node{rank // RANKS_ON_A_SIMULATED_NODE}\n" for rank in range(ranks))
        hosts.flush()
        return output_of("smpirun", "-np", str(ranks), "-hostfile", hosts.name,
                         "-platform", ROOT / "bench/ranks/platform.xml",
                         "--log=root.thres:critical", "--cfg=smpi/simulate-computation:no",
                         "--cfg=smpi/iprobe:0", "--cfg=smpi/test:0", program, tasks)


def print_tables(build: Path, simulated: Path, rounds: int) -> None:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for ranks, mode in ((2, "split"), (2, "trees"), (1, "trees")):
            for line in run_real(build, ranks, mode).splitlines():
                case, way, seconds = line.split("\t")
                samples[case][way].append(float(seconds))
    print("| Case | 2 ranks, ms | against | their time over ours |\n|---|--:|---|--:|")
    for case, ways in samples.items():
        ours = statistics.median(ways.pop("numafork"))
        for way, times in ways.items():
            print(f"| {case} | {1000 * ours:.3g} | {way} | {statistics.median(times) / ours:.3g} |")

    print("\n| Ranks | tasks a rank | ms | ideal / real time | messages a rank | at most "
          "| steals on node | off node |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for tasks in ("64", "256"):
        rows = [run_real(build, 32, "sleeping", tasks) for _ in range(rounds)]
        print(sorted(rows, key=lambda row: float(row.split("|")[3]))[rounds // 2], end="")
        for ranks in (32, 256):
            print(run_simulated(simulated, ranks, tasks), end="", flush=True)

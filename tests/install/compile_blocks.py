"""Usage: compile_blocks.py SOURCE PREFIX

Checks every code block of the manual against an install that pkg-config can find, in the current
folder. A block with a main program is also run.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

COMPILERS = {
    "cpp": ("cpp", "mpicxx -std=c++20 -fopenmp", "numafork-mpi"),
    "c": ("c", "mpicc -std=c99", "numafork-mpi"),
    "fortran": ("f90", "mpifort -std=f2008", "numafork-fortran"),
}

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(solver CXX Fortran)
add_executable(solver ../block.cpp)
"""


def run(*command: str | Path, text: str | None = None) -> None:
    subprocess.run(command, input=text, text=True, check=True)


def build(language: str, code: str, *options: str) -> None:
    suffix, compiler, package = COMPILERS[language]
    Path(f"block.{suffix}").write_text(code)
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", package], text=True)
    run(*compiler.split(), *options, f"block.{suffix}", *flags.split(), "-o", "block")


def configure(code: str, source: Path, prefix: str) -> None:
    Path("project").mkdir(exist_ok=True)
    Path("project/CMakeLists.txt").write_text(PROJECT + code)
    run("cmake", "-S", "project", "-B", "project/build", f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DFETCHCONTENT_SOURCE_DIR_NUMAFORK={source}", "--log-level=ERROR")


def main(source: Path, prefix: str) -> None:
    fragments: list[str] = []
    for page in [source / "README.md", *sorted(source.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S):
            language, code = block.groups()
            line = text.count("\n", 0, block.start()) + 2
            print(f"{page.name}:{line}", flush=True)
            if language == "cpp" and "int main(" not in code:
                placed = f'#line {line} "{page.name}"\n{code}'
                is_global = code.startswith("template")
                fragments.append(placed if is_global else f"auto block{len(fragments)} = [] {{\n"
                                 f"{placed}}};")
            elif language in COMPILERS:
                build(language, code)
                run(source / "tools/local-mpirun", "mpirun", "2", "./block")
            elif language == "cmake":
                configure(code, source, prefix)
            elif language == "sh":
                run("bash", "-n", text=code)
            elif language == "json":
                json.loads(code)
            elif language != "text":
                sys.exit(f"This block's language, '{language}', has no check.")
    context = (source / "tests/install/block_context.inc").read_text()
    build("cpp", "\n".join([context, *fragments]), "-fsyntax-only")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

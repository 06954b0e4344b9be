"""Usage: run_recipe.py arguments|test SOURCE PREFIX [VARIANT]...

Prints the recipe's CMake arguments with these variants on, or runs its stand-alone test.
"""

import runpy
import sys
import tempfile
from pathlib import Path

from spack import package
from spack_repo.builtin.build_systems.cmake import Spec


def main(action: str, source: str, prefix: str, *enabled: str) -> None:
    path = Path(source, "spack/spack_repo/numafork/packages/numafork/package.py")
    recipe = runpy.run_path(str(path))["Numafork"]
    assert recipe.git == Path(source).resolve().as_uri()
    assert set(package.variants) == {"mpi", "fortran", "shared"} >= set(enabled)
    assert {"cxx": "", "fortran": "+fortran", "mpi": "+mpi"}.items() <= package.dependencies.items()
    with tempfile.TemporaryDirectory() as cache:
        numafork = recipe(Spec(set(enabled), Path(prefix)), Path(source), Path(cache))
        if action == "arguments":
            print("\n".join(numafork.cmake_args()))
            return
        for step in package.after_install:
            step(numafork)
        numafork.test_consumer()


if __name__ == "__main__":
    main(*sys.argv[1:])

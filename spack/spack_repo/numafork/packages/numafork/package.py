from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import (
    cache_extra_test_sources,
    conflicts,
    depends_on,
    license,
    run_after,
    variant,
    version,
    working_dir,
)

CONSUMER = "tests/install/consumer"


class Numafork(CMakePackage):
    """A C++20 fork/join scheduler for NUMA servers and clusters, with C and Fortran interfaces."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("mpi", default=True, description="Build the bridge, which balances tasks across ranks")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("shared", default=True, description="Build shared libraries")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type=("build", "test"))
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("hwloc@2.5:")
    depends_on("mpi@3:", when="+mpi")

    conflicts("%gcc@:11", msg="numafork needs GCC 12 or later")
    for other in ("darwin", "freebsd", "windows"):
        conflicts(f"platform={other}", msg="numafork runs on Linux")

    test_requires_compiler = True

    def cmake_args(self) -> List[str]:
        arguments = [
            self.define_from_variant("NUMAFORK_MPI", "mpi"),
            self.define_from_variant("NUMAFORK_FORTRAN", "fortran"),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
        ]
        if self.spec.satisfies("+mpi"):
            arguments.append(self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx))
        return arguments

    @run_after("install")
    def keep_consumer(self) -> None:
        cache_extra_test_sources(self, CONSUMER)

    def test_consumer(self) -> None:
        """build and run a program in each language against the installed package"""
        cmake = self.spec["cmake"].command
        prefixes = ";".join(str(each.prefix) for each in self.spec.traverse(deptype="link"))
        with working_dir(str(Path(self.test_suite.current_test_cache_dir, CONSUMER))):
            cmake(
                "-B", "build",
                self.define("CMAKE_PREFIX_PATH", prefixes),
                self.define_from_variant("WITH_MPI", "mpi"),
                self.define_from_variant("WITH_FORTRAN", "fortran"),
            )
            cmake("--build", "build", "--target", "run")

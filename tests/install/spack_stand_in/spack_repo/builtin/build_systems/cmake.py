"""Stands in for Spack's base class, with the programs and libraries of this system."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

from spack.package import dependencies


def run_cmake(*arguments: str) -> None:
    subprocess.run(["cmake", *arguments], check=True)


class Spec:
    def __init__(self, enabled: set[str], prefix: Path) -> None:
        self.enabled = enabled
        self.prefix = prefix

    def satisfies(self, condition: str) -> bool:
        return condition.removeprefix("+") in self.enabled

    def __getitem__(self, name: str) -> SimpleNamespace:
        assert not dependencies[name] or self.satisfies(dependencies[name])
        return SimpleNamespace(command=run_cmake, mpicxx="mpicxx")

    def traverse(self, deptype: str) -> list["Spec"]:
        return [self]


class CMakePackage:
    def __init__(self, spec: Spec, source: Path, cache: Path) -> None:
        self.spec = spec
        self.source = source
        self.test_suite = SimpleNamespace(current_test_cache_dir=cache)

    def define(self, name: str, value: str) -> str:
        return f"-D{name}={value}"

    def define_from_variant(self, name: str, variant: str) -> str:
        return self.define(name, "ON" if self.spec.satisfies(f"+{variant}") else "OFF")

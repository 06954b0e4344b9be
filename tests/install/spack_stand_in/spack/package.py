"""Stands in for the little of Spack that the recipe uses, and records what it declares."""

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Method = TypeVar("Method")

variants: dict[str, bool] = {}
dependencies: dict[str, str] = {}
after_install: list[Any] = []

working_dir = contextlib.chdir


def license(name: str) -> None:
    assert name


def version(name: str, branch: str) -> None:
    assert name and branch


def conflicts(spec: str, msg: str) -> None:
    assert spec and msg


def variant(name: str, default: bool, description: str) -> None:
    assert description
    variants[name] = default


def depends_on(spec: str, type: str | tuple[str, ...] = "link", when: str = "") -> None:
    assert not when or when[1:] in variants
    dependencies[spec.split("@")[0]] = when


def run_after(phase: str) -> Callable[[Method], Method]:
    assert phase == "install"

    def register(method: Method) -> Method:
        after_install.append(method)
        return method

    return register


def cache_extra_test_sources(package: Any, folder: str) -> None:
    source = Path(package.source, folder)
    shutil.copytree(source, Path(package.test_suite.current_test_cache_dir, folder))

"""Installing from a git URL and from the wheel, in new environments outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|gcc_s|stdc\+\+))\.so")

LIBRARIES_OF_A_PICTURE = """
import thalweg
def libraries(): return {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}
before = libraries()
assert thalweg.minimize("(x - 1)^2").plot().render("png").startswith(b"\\x89PNG")
print(*libraries() - before)
"""


def run(*command, folder):
    return subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A repository of the checkout as it stands, committed or not."""
    copy = tmp_path_factory.mktemp("source") / "thalweg"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "build-*", "dist", "data", "docs")
    )
    run("git", "init", "--quiet", folder=copy)
    run("git", "add", ".", folder=copy)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-qm",
        "Test",
        folder=copy,
    )
    return copy


def install_and_try(source, folder):
    """Returns the environment's folder of programs."""
    run(sys.executable, "-m", "venv", "env", folder=folder)
    programs = folder / "env/bin"
    run(programs / "pip", "install", "--quiet", "--disable-pip-version-check", source, folder=folder)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert "converged" in run(programs / "python", "-W", "error", "-c", example, folder=folder)
    report = run(programs / "thalweg", "minimize", "(x - 1)^2", "--plot", "path.svg", folder=folder)
    assert "converged" in report and "<svg" in (folder / "path.svg").read_text()
    return programs


def test_from_a_git_url(project, tmp_path):
    install_and_try(f"git+{project.as_uri()}", tmp_path)


@pytest.fixture(scope="module")
def wheel(project):
    run("make", "wheel", "INSTALL_PACKAGES=no", folder=project)
    (path,) = (project / "dist").glob("thalweg-*-cp311-abi3-manylinux*.whl")
    return path


def test_the_wheel_has_the_licence_of_each_library(wheel):
    root = zipfile.Path(wheel)
    (licences,) = (folder / "licenses" for folder in root.iterdir() if folder.name.endswith(".dist-info"))
    packages = dict(line.split() for line in (licences / "libraries.txt").read_text().splitlines())
    assert packages.keys() == {library.name for library in (root / "thalweg.libs").iterdir()}
    assert "libcairo2" in packages.values()
    for package in (*packages.values(), "liblapacke-dev", "libfast-float-dev", "rapidjson-dev"):
        text = (licences / package / "copyright").read_bytes()
        assert text == Path("/usr/share/doc", package, "copyright").read_bytes()
    assert "LESSER GENERAL PUBLIC" in (licences / "common-licenses/LGPL-2.1").read_text()


def test_from_the_wheel_which_needs_only_the_c_library(wheel, tmp_path):
    programs = install_and_try(wheel, tmp_path)
    (package,) = tmp_path.glob("env/lib/*/site-packages/thalweg")
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    needed = re.findall(
        r"=> (\S+)", run("ldd", package / "thalweg", package / "_core.abi3.so", folder=tmp_path)
    )
    needed += run(programs / "python", "-c", LIBRARIES_OF_A_PICTURE, folder=tmp_path).split()
    assert any("openblas" in path for path in needed) and any("pango" in path for path in needed)
    assert not [
        path for path in map(Path, needed) if not (path.is_relative_to(tmp_path) or GLIBC.match(path.name))
    ]


def test_a_source_build_names_the_packages_that_it_lacks(project, tmp_path):
    hidden = ["-DCMAKE_FIND_ROOT_PATH=.", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    configured = subprocess.run(
        ["cmake", project, *hidden], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert configured.returncode != 0
    assert re.search(r"apt-get install .*libopenblas-openmp-dev .*libsleef-dev", configured.stderr)

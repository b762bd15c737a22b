"""The package as pip builds and installs it, used from outside the checkout."""

import ast
import shutil
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from retina_monai.bundle.locate import SHIPPED, vessel_bundles
from tests.commands import segment, snapshot
from tests.environments import FIELD_PX, cut_field, new_environment, probability, succeed

CHECKOUT = SHIPPED.parent
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check")
# What running the bundles, and MONAI's tools on them, leaves in a checkout.
STRAYS = (
    "bundles/mranet/training/stray.csv",
    "bundles/mranet/models/stray.ts",
    "bundles/mranet/configs/stray.json",
    "bundles/mranet/eval/stray.json",
    "retina_monai/__pycache__/stray.pyc",
    "photographs/stray.jpg",
)
SEGMENT_WITH_EACH = f"""
import sys, retina_monai.cli
print(retina_monai.__file__)
for name in sys.argv[1:]:
    retina_monai.cli.segment("eye.png", out=name, bundle=name, probability=True, fov_diameter_px="{FIELD_PX}")
"""


def install(folder, *what):
    python = new_environment(folder)
    succeed(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", "--no-compile", *what, cwd=folder)
    return python


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """This checkout as it is now, committed, and then used."""
    root = tmp_path_factory.mktemp("repository")
    for name in ("retina_monai", "bundles"):
        shutil.copytree(CHECKOUT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, root)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All of it"]):
        succeed(*git, *words, cwd=root)
    for name in STRAYS:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()
    return root


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "pip", "wheel", *OFFLINE, repository, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("from_wheel"), wheel)


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    return install(tmp_path_factory.mktemp("from_git"), f"git+{repository.as_uri()}")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    for name in vessel_bundles():
        segment(cut_field(folder), out=folder / name, bundle=name, probability=True, fov_diameter_px=FIELD_PX)
    return {name: probability(folder / name) for name in vessel_bundles()}


def test_the_wheel_holds_what_is_committed_and_nothing_stray(wheel, repository):
    committed = succeed("git", "ls-files", "retina_monai", "bundles", cwd=repository).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {f"retina_monai/{name}" if name.startswith("bundles/") else name for name in committed}
    for name in ("vessel_lite", "msr_gan", "mranet"):
        assert {f"retina_monai/bundles/{name}/models/model.{kind}" for kind in ("pt", "onnx")} <= held


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_each_bundle_segments_in_a_new_environment(source, request, expected, tmp_path):
    python = request.getfixturevalue(source)
    cut_field(tmp_path)
    package = succeed(python, "-c", SEGMENT_WITH_EACH, *expected, cwd=tmp_path).splitlines()[0]
    assert Path(package).is_relative_to(python.parents[1])
    for name, scores in expected.items():
        assert (probability(tmp_path / name) == scores).all()


def test_the_installed_command_packs_the_code_without_the_other_bundles(from_wheel, repository, tmp_path):
    succeed(from_wheel.with_name("retina-monai"), "pack", "vessel_lite", "--out", "lite.zip", cwd=tmp_path)
    shutil.unpack_archive(tmp_path / "lite.zip", tmp_path)
    code = succeed("git", "ls-files", cwd=repository / "retina_monai").splitlines()
    assert snapshot(tmp_path / "lite/retina_monai").keys() == set(code)


def test_an_editable_install_copies_nothing(repository, tmp_path):
    python = install(tmp_path, "--editable", repository)
    found = succeed(python, "-c", "from retina_monai.bundle.locate import SHIPPED; print(SHIPPED)", cwd=tmp_path)
    assert Path(found.strip()) == repository / "bundles"
    assert not list(tmp_path.glob("lib/*/site-packages/retina_monai"))


def test_every_import_is_a_declared_dependency():
    """The new environments borrow every package of this one, so they would not miss it."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = [line for extra, lines in project["optional-dependencies"].items() if extra != "dev" for line in lines]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"] + extras}
    sources = set(CHECKOUT.glob("retina_monai/**/*.py")) - set(CHECKOUT.glob("retina_monai/label/*"))  # it has its own
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    providers = packages_distributions()
    for module in {name.partition(".")[0] for name in modules} - {"retina_monai", *sys.stdlib_module_names}:
        assert declared & set(map(canonicalize_name, providers[module])), module

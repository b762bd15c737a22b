"""The reference pages name everything that a user can set or call."""

import dataclasses
import inspect
import json
import re
from pathlib import Path

import pytest

import retina_monai
from retina_monai.bundle.locate import SHIPPED
from retina_monai.bundle.workflow import SECTIONS

DOCS = Path(__file__).parents[1] / "docs"
INTERNAL = {"scores", "levels", "with_anatomy"}  # of a Segmentation


def quoted(text):
    return set(re.findall(r"`([\w:]+)(?:\(\w*\))?`", text))


@pytest.mark.parametrize("name", retina_monai.__all__)
def test_each_public_name_has_a_section_with_its_arguments_or_attributes(name):
    sections = dict(re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", (DOCS / "python.md").read_text("utf-8"), re.M | re.S))
    thing = getattr(retina_monai, name)
    if dataclasses.is_dataclass(thing):
        parts = {*dir(thing), *(field.name for field in dataclasses.fields(thing))} - INTERNAL
    else:
        parts = set(inspect.signature(thing).parameters) if inspect.isfunction(thing) else set()
    assert {part for part in parts if not part.startswith("_")} - quoted(sections[name]) == set()


def test_the_config_reference_has_every_key_of_every_bundle_and_no_other():
    keys = set()
    for path in SHIPPED.glob("*/configs/*.json"):
        config = json.loads(path.read_bytes()) if path.name != "metadata.json" else {}
        keys |= config.keys() - {*SECTIONS}
        keys |= {f"{section}::{key}" for section in SECTIONS for key in config.get(section, ())}
    page = (DOCS / "configs.md").read_text("utf-8")
    assert len(keys) > 80
    assert keys ^ quoted(" ".join(re.findall(r"^\| (.*?) \|", page, re.M))) == set()

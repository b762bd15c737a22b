"""A result folder under random adding, moving, editing, killing and rerunning, beside a plain model of it."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.store.study import Killed, Study, killed_after

FOLDERS = ("first", "second", "listed")  # the last is segmented through its table
folders, names = st.sampled_from(FOLDERS), st.sampled_from("abc")
places = st.tuples(folders, names)


@dataclass
class Row:
    source: str | None
    name: str
    note: str = ""
    is_shown: bool = True


class Folder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.study = Study(tempfile.mkdtemp())
        self.disk, self.rows, self.corrections, self.count, self.is_fresh = {}, {}, {}, 0, False

    def teardown(self):
        shutil.rmtree(self.study.root)

    def path(self, place):
        return self.study.root / place[0] / f"{place[1]}.bmp"

    @initialize(first=st.lists(places, min_size=3, unique=True))
    def start(self, first):
        for place in first:
            self.add_or_replace(place)
        self.run(first[0][0], False, None)

    @precondition(lambda self: self.count < 40)
    @rule(place=places)
    def add_or_replace(self, place):
        self.count += 1
        self.disk[place] = self.count
        self.study.put(**{"__".join(place): self.count})

    @rule(place=places)
    def delete(self, place):
        if self.disk.pop(place, None):
            self.path(place).unlink()

    @rule(one=places, other=places)
    def move_or_swap(self, one, other):
        if one == other or one not in self.disk or (one[0] == "listed") != (other[0] == "listed"):
            return
        aside = self.path(one).rename(self.study.root / "aside")
        moved = self.disk.pop(one)
        if other in self.disk:
            self.path(other).rename(self.path(one))
            self.disk[one] = self.disk[other]
        self.path(other).parent.mkdir(exist_ok=True)
        aside.rename(self.path(other))
        self.disk[other] = moved

    def pick(self, place):
        rows = self.study.rows()
        return rows[place % len(rows)]

    @rule(place=st.integers(0, 8), correction=st.integers(1, 9))
    def correct(self, place, correction):
        row = self.pick(place)
        self.corrections[number := int(row["exposure"])] = correction
        self.study.correct(row["mask"], number, correction)
        self.is_fresh = False

    @rule(place=st.integers(0, 8), note=st.sampled_from(["good", "poor", ""]))
    def type(self, place, note):
        row = self.pick(place)
        self.rows[int(row["exposure"])].note = note
        self.study.type("note", {row["input"]: note}, delimiter=",")
        self.is_fresh = False

    @rule(folder=folders, overlay=st.booleans(), kill=st.none() | st.integers(0, 14))
    def run(self, folder, overlay, kill):
        if not (present := {number: name for (its, name), number in self.disk.items() if its == folder}):
            return
        source = "listed/cohort.csv" if folder == "listed" else folder
        self.study.write("listed/cohort.csv", "path,person", *(f"{name}.bmp,Name{n}X" for n, name in present.items()))
        if kill is not None:
            with suppress(Killed), killed_after(kill):
                self.study.segment(source, overlay=overlay)
        self.study.segment(source, overlay=overlay)
        self.follow(folder, present)
        self.is_fresh = True
        masks = {int(row["exposure"]): row["mask"] for row in self.study.rows()}
        assert all(masks[number].startswith(name) for number, name in present.items())
        self.study.segment(source)
        assert self.study.model.calls == 0

    def follow(self, folder, present):
        earlier = {number for number, row in self.rows.items() if row.source == folder}
        shown = {number for number in earlier if self.rows[number].is_shown}
        is_refilled = folder != "listed" and len(shown) > 1 and not shown & present.keys()
        for number in earlier - present.keys():
            row = self.rows[number]
            if folder == "listed" and row.name not in present.values():
                del self.rows[number]
            elif is_refilled and row.is_shown:
                row.source = None
            else:
                row.is_shown = False
        for number, name in present.items():
            self.rows[number] = Row(folder, name, self.rows[number].note if number in self.rows else "")

    @precondition(lambda self: self.is_fresh)
    @invariant()
    def the_folder_is_as_the_model(self):
        table, shown, out = self.study.rows(), self.study.shown(), self.study.out
        assert len(shown) == len(table)
        assert sorted(int(row["exposure"]) for row in table) == sorted(n for n, r in self.rows.items() if r.is_shown)
        for row in table:
            number = int(row["exposure"])
            assert shown[row["input"]] == (number, self.corrections.get(number, 0))
            assert bool(row["edited"]) == (number in self.corrections)
            assert row.get("note", "") == self.rows[number].note
            assert row.get("person", "") == f"Name{number}X" * (self.rows[number].source == "listed")
        assert {path.name for path in out.glob("*_vessels.png")} == {row["mask"] for row in table}
        assert not list(out.glob("records/transit/*"))
        for number in range(1, self.count + 1):
            if number not in self.rows or not self.rows[number].is_shown:
                assert not self.study.files_with(f"Name{number}X")


TestFolder = Folder.TestCase
TestFolder.settings = settings(
    max_examples=25, stateful_step_count=25, phases=[Phase.generate]
)  # shrinking takes minutes

"""A small study: do the retinal vessels of diabetic and glaucomatous eyes differ from those of healthy ones?

    python examples/hrf_study.py HRF out

HRF is the High-Resolution Fundus image database (Budai et al. 2013, CC BY 4.0), unpacked in any layout.
docs/tutorial.md goes through the steps.
"""

import argparse
import csv
import re
from pathlib import Path

import retina_monai

DIAGNOSES = {"h": "healthy", "dr": "diabetic", "g": "glaucoma"}
PHOTOGRAPH = re.compile(r"\d\d_(h|dr|g)\.jpg", re.IGNORECASE)  # such as 07_dr.JPG


def write_cohort(hrf: Path, table: Path) -> None:
    """HRF does not say whose each photograph is, so each counts as one participant."""
    named = {path.stem: (path, found[1]) for path in hrf.rglob("*") if (found := PHOTOGRAPH.fullmatch(path.name))}
    if not named:
        raise SystemExit(f"{hrf} has no photographs named as HRF's are, such as 01_h.jpg")
    table.parent.mkdir(parents=True, exist_ok=True)
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "subject", "diagnosis"])
        writer.writerows(
            [path.resolve(), name, DIAGNOSES[code.lower()]] for name, (path, code) in sorted(named.items())
        )


def run_study(hrf: Path, out: Path) -> retina_monai.Study:
    write_cohort(hrf, out / "cohort.csv")
    rows = retina_monai.segment_cohort(out / "cohort.csv", out / "results", anatomy=True, measure=True)
    for row in rows:
        if row["status"] != "ok":
            print(f"{row['subject']} is {row['status']}: {row['message']}")
    return retina_monai.summarise(out / "results", out / "study", by="diagnosis")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hrf", type=Path, help="the folder that holds HRF's photographs")
    parser.add_argument("out", type=Path, help="a folder for the cohort table, the results and the study")
    print(run_study(**vars(parser.parse_args())))

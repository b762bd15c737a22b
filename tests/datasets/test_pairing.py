from hypothesis import given
from hypothesis import strategies as st

from retina_monai.datasets.pairing import pair, without_endings

IDS = st.sets(st.from_regex(r"((a|b|a/c)/)?[12]", fullmatch=True), min_size=1)


def paired(photographs, files, **options):
    return pair({name: [name] for name in photographs}, {name: without_endings(name) for name in files}, **options)


@given(IDS, st.sampled_from(["", "_mask", "_vessels_pred"]), st.booleans())
def test_a_mirrored_tree_pairs_one_to_one(ids, ending, anywhere):
    files = {name: [name.upper() + ending] for name in ids}
    assert paired(ids, [file for [file] in files.values()], anywhere=anywhere) == files


def test_a_name_that_a_photograph_has_keeps_its_ending():
    assert paired(["1", "1_seg"], ["1_seg"]) == {"1_seg": ["1_seg"]}


def test_another_folders_file_does_not_stand_in():
    assert paired(["b/1"], ["a/1"]) == {}
    assert paired(["b/1"], ["a/1"], anywhere=True) == {"b/1": ["a/1"]}
    assert paired(["b/1", "a/2"], ["a/1"], anywhere=True) == {}

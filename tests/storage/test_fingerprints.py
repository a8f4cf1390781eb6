import importlib.util
import sys

import pytest

from speechbrain_nocasa.storage.fingerprints import code_fingerprint

CODE = """
class Gain:
    def apply(self, x):
        return x * 2 + len("a b")

def other():
    return 1
"""
REWORDED = """'''A module.'''
class Gain:
    '''Louder.'''

    def apply(
        self, x,
    ):
        '''Doubles.'''
# Why.
        return (x * 2) + len('a b')

def other(): return 1
"""


@pytest.fixture
def hashes(tmp_path, monkeypatch):
    def of(source):
        path = tmp_path / f"m{len([*tmp_path.iterdir()])}.py"
        path.write_text(source)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        parts = module, module.Gain, module.Gain.apply, module.other
        return [*map(code_fingerprint, parts)]

    return of


def test_comments_docstrings_and_layout_do_not_count(hashes):
    assert hashes(CODE) == hashes(REWORDED)


@pytest.mark.parametrize(
    ("old", "new"), [("2", "2.0"), ("*", "/"), ("a b", "a  b"), ("len", "id")]
)
def test_any_other_edit_counts_for_what_holds_it(hashes, old, new):
    pairs = zip(hashes(CODE), hashes(CODE.replace(old, new)), strict=True)
    assert [a == b for a, b in pairs] == [False, False, False, True]


def test_what_has_no_source_counts_by_its_name():
    assert code_fingerprint(len) != code_fingerprint(dict)

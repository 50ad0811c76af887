"""The lab's searches, and their cache."""

import pytest

from plyodds_common.errors import InputError
from plyodds_lab.data.probes import Searcher
from tests.support.builders import game

MATED = game("f3 e5 g4 Qh4#")


def test_an_engine_that_fails_stops_the_work_and_caches_nothing(tmp_path):
    with pytest.raises(InputError, match="did not answer"):
        Searcher("/bin/false", tmp_path).search(MATED, range(5))
    assert not list(tmp_path.rglob("*.json"))


def test_a_cached_game_with_a_failed_search_is_searched_again(tmp_path, stockfish):
    searcher = Searcher(stockfish, tmp_path)
    whole = searcher.search(MATED, range(5))
    assert list(map(bool, whole)) == [True] * 4 + [False]
    (cached,) = tmp_path.rglob("*.json")
    cached.write_text("[null, null, null, null, null]")
    assert searcher.search(MATED, range(5)) == whole

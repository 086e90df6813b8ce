"""The flights recipe, and the sample that it made."""

import itertools
import lzma
import random
from pathlib import Path

import numpy as np
import pytest

import flights

SAMPLE = sorted(Path(flights.__file__).parent.glob("flights-sample.*"))


def made_up_flights(count):
    draw = random.Random(3).choice
    choices = {
        "year": ["2013"],
        "month": ["1", "2"],
        "day": ["1", "2", "8"],
        "hour": ["5", "17"],
        "carrier": ["AA", "UA"],
        "flight": ["1", "11", "111"],
        "tailnum": ["N1", "N2"],
        "origin": ["EWR", "JFK"],
        "dest": ["BOS", "LAX"],
        "distance": ["187", "199", "200"],
    }
    return [{name: draw(values) for name, values in choices.items()} for _ in range(count)]


def test_late_means_over_fifteen_minutes_and_unknown_delays_are_dropped():
    delays = ["15", "16", "-3", "NA", "", "15.5", "0"]
    rows = [row | {"arr_delay": d} for row, d in zip(made_up_flights(7), delays, strict=True)]
    labels, indices = flights.encode(rows)
    assert sorted(labels) == [-1, -1, -1, 1, 1]
    assert indices.shape == (5, 55)
    assert indices.min() == 1
    assert (np.diff(indices) > 0).all()


def test_two_flights_share_a_feature_for_each_field_and_pair_that_they_share():
    rows = [row | {"arr_delay": "0"} for row in made_up_flights(40)]
    for_fields = []
    for a, b in itertools.combinations(map(flights.fields, rows), 2):
        same = sum(x == y for x, y in zip(a, b, strict=True))
        for_fields.append(same + same * (same - 1) // 2)
    encoded = map(set, flights.encode(rows)[1])
    assert sorted(len(a & b) for a, b in itertools.combinations(encoded, 2)) == sorted(for_fields)


@pytest.fixture(scope="module")
def year():
    return list(flights.read_flights())


def test_the_committed_sample_is_what_the_script_builds(year, tmp_path):
    flights.build_sample(year, tmp_path)
    assert [path.name for path in SAMPLE] == sorted(path.name for path in tmp_path.iterdir())
    for path in SAMPLE:
        built = lzma.decompress((tmp_path / path.name).read_bytes())
        assert built.splitlines() == lzma.decompress(path.read_bytes()).splitlines()
    assert sum(path.stat().st_size for path in SAMPLE) < 2_000_000


def test_the_whole_year_has_the_shape_of_the_reference_set(year):
    labels, indices = flights.encode(year)
    assert (len(labels), indices.max(), indices.size) == (327_346, 636_694, 18_004_030)
    assert round(np.mean(labels > 0), 2) == 0.24

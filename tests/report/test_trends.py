import numpy as np

from stk_train.report.trends import count_trends


def test_growth_of_the_whole_corpus_is_no_trend():
    generator = np.random.default_rng(0)
    years = (2024 - generator.exponential(4, 5000)).astype(int)
    trends = count_trends(years, generator.integers(30, size=5000), 30)
    assert set(trends.directions) == {"no clear trend"}


def test_stray_years_are_pooled_and_missing_ones_left_out():
    years = np.array([1700, *[2019] * 150, *[2021] * 150, 2099, -1])
    trends = count_trends(years, np.array([0] * 151 + [1] * 152), 2)
    assert trends.years == ("≤2018", "2019", "2020", "2021", "≥2022")
    assert trends.counts.tolist() == [[1, 150, 0, 0, 0], [0, 0, 0, 150, 1]]
    assert trends.directions == ["falling", "rising"]


def test_one_year_is_no_trend():
    assert count_trends(np.array([2020, 2020, -1]), np.zeros(3, int), 1) is None

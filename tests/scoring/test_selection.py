import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from stk_train.results import Checkpoint, Scores, SpaceScores, Spread
from stk_train.scoring.collapse import expect_extent, find_failure, measure_extent
from stk_train.scoring.resampling import measure_change
from stk_train.scoring.search import find_hits
from stk_train.scoring.selection import HeldBackScores, Selection
from stk_train.scoring.structure import has_structure

TEXTS = 400


def space(silhouette, floor, std=0):
    return SpaceScores(silhouette=Spread(mean=silhouette, std=std), floor=Spread(mean=floor, std=std), agreement={})


def select(*trained, by="topic_silhouette", structure_found=True, **others):
    """Each trained checkpoint is its grouping, its recall and its silhouette on the map, or None if it failed."""
    checkpoints, held_back, generator = [], {}, np.random.default_rng(0)
    for step, figures in enumerate([(0.5, 0.6, 0.4), *trained]):
        if figures is None:
            checkpoints.append(Checkpoint(step=step, failure="NaN"))
            continue
        grouping, recall, on_map = figures
        scores = Scores(texts=TEXTS, k=5, perplexity=30, map=space(on_map, 0.35), embeddings=space(0.08, 0.04))
        checkpoints.append(Checkpoint(step=step, scores=scores))
        noise = generator.normal(0, 0.1, TEXTS)
        silhouettes, hits = [grouping + noise - noise.mean()] * 3, np.arange(TEXTS) < recall * TEXTS
        held_back[step] = HeldBackScores(grouping=np.array(silhouettes).tolist(), search=hits.tolist())
    return Selection(checkpoints, held_back, by, structure_found, **others)


@pytest.mark.parametrize(
    ("trained", "winner", "verdict", "helped_at"),
    [
        ([(0.6, 0.7, 0.3), (0.55, 0.8, 0.5)], 1, "helped", ("grouping", "search")),
        ([(0.6, 0.6, 0.4)], 1, "helped", ("grouping",)),
        ([(0.5, 0.65, 0.4), (0.5, 0.7, 0.4)], 2, "helped", ("search",)),
        ([(0.51, 0.6, 0.4)], 1, "within_spread", ()),
        ([(0.9, 0.4, 0.9)], 0, "did_not_help", ()),
        ([(0.9, 0.4, 0.9), (0.6, 0.6, 0.4)], 2, "helped", ("grouping",)),
        ([(0.4, 0.9, 0.9)], 0, "did_not_help", ()),
        ([None], 0, "did_not_help", ()),
        ([], 0, "not_trained", ()),
    ],
)
def test_a_run_claims_no_more_than_its_scores_show(trained, winner, verdict, helped_at):
    selection = select(*trained)
    assert (selection.winner, selection.verdict, selection.helped_at) == (winner, verdict, helped_at)


def test_training_on_labels_may_cost_search():
    selection = select((0.9, 0.4, 0.4), uses_labels=True)
    assert (selection.winner, selection.helped_at, selection.comparison.search.verdict) == (1, ("grouping",), "worse")


def test_the_papers_rule_reads_only_the_map_and_its_winner_is_judged_as_any_other():
    selection = select((0.6, 0.7, 0.41), (0.4, 0.3, 0.45), by="map_silhouette")
    assert (selection.winner, selection.verdict) == (2, "did_not_help")


def test_with_no_structure_only_search_can_help():
    assert select((0.9, 0.6, 0.4), structure_found=False).winner == 0
    assert select((0.9, 0.8, 0.4), structure_found=False).helped_at == ("search",)


def test_the_interval_is_near_that_of_a_paired_t_test():
    generator = np.random.default_rng(0)
    base = generator.normal(size=(1, 300))
    tuned = base + generator.normal(0.02, 0.1, (1, 300))
    change = measure_change(base, tuned, least=0)
    expected = stats.ttest_rel(tuned[0], base[0]).confidence_interval()
    assert (change.low, change.high) == pytest.approx(tuple(expected), abs=1e-3)
    assert change.verdict == "better"


@pytest.mark.parametrize(("texts", "gain", "verdict"), [(100, 0.002, False), (100, 0.01, True), (10, 0.5, False)])
def test_a_tiny_gain_or_a_few_texts_prove_nothing_even_where_all_agree(texts, gain, verdict):
    base = np.zeros((3, texts))
    assert (measure_change(base, base + gain, least=0.005).verdict == "better") == verdict


def test_a_hit_is_a_query_whose_nearest_document_is_its_own():
    queries, noise = np.random.default_rng(0).normal(size=(2, 200, 8))
    nearest = NearestNeighbors(n_neighbors=1, metric="cosine").fit(queries + noise).kneighbors(queries)[1].ravel()
    assert find_hits(queries, queries + noise).tolist() == (nearest == np.arange(200)).tolist()
    assert not find_hits(np.ones((5, 3)), np.ones((5, 3))).any()


@pytest.mark.parametrize(
    ("silhouette", "floor", "found"),
    [((0.07, 0.012), (0.05, 0.002), True), ((0.07, 0.0), (0.05, 0.01), False), ((0.022, 0.0), (0.014, 0.0), False)],
)
def test_structure_is_a_silhouette_beyond_the_reach_of_noise(silhouette, floor, found):
    real, noise = (Spread(mean=mean, std=std) for mean, std in (silhouette, floor))
    assert has_structure(SpaceScores(silhouette=real, floor=noise, agreement={})) == found


@pytest.mark.parametrize(
    ("margin", "shuffled", "found"), [(0.008, 0.001, True), (0.03, 0.028, False), (0.003, -0.01, False)]
)
def test_shuffled_words_set_the_bar_where_they_were_scored(margin, shuffled, found):
    assert has_structure(space(0.04 + margin, 0.04), shuffled) == found


def test_collapse_is_told_from_healthy_change():
    generator = np.random.default_rng(0)
    healthy, centre = generator.standard_normal((200, 64)), generator.standard_normal(64)
    untuned = measure_extent(healthy + centre)
    assert find_failure(healthy, untuned) is None
    assert "point" in find_failure(centre + healthy * 1e-3, untuned)
    assert "dimensions to 1" in find_failure(centre + healthy[:, :1] * healthy[0], untuned)
    assert "NaN" in find_failure(healthy * np.nan, untuned)
    few_topics = healthy[:, :3] @ healthy[:3]
    assert "dimensions to 3" in find_failure(few_topics, untuned)
    assert find_failure(few_topics, expect_extent(healthy + centre, few_topics)) is None

import numpy as np
import pytest

from stk_train.results import Checkpoint, Scores, SpaceScores, Spread
from stk_train.scoring.selection import (
    choose_best,
    expect_extent,
    find_failure,
    has_structure,
    judge_tuning,
    measure_extent,
)


def checkpoint(step, on_map, on_embeddings=0.08):
    def space(silhouette, floor, std):
        return SpaceScores(silhouette=Spread(mean=silhouette, std=std), floor=Spread(mean=floor, std=std), agreement={})

    scores = Scores(
        texts=100, k=5, perplexity=30, map=space(on_map, 0.35, 0.01), embeddings=space(on_embeddings, 0.04, 0)
    )
    return Checkpoint(step=step, scores=scores)


@pytest.mark.parametrize(
    ("trained", "winner", "verdict"),
    [
        ([checkpoint(5, 0.45, 0.09), checkpoint(9, 0.44)], 5, "helped"),
        ([checkpoint(5, 0.41, 0.09)], 5, "within_spread"),
        ([checkpoint(5, 0.45, 0.06)], 5, "map_only"),
        ([checkpoint(5, 0.40), checkpoint(9, 0.30)], 0, "did_not_help"),
        ([Checkpoint(step=5, failure="NaN")], 0, "did_not_help"),
        ([], 0, "not_trained"),
    ],
)
def test_a_run_claims_no_more_than_its_scores_show(trained, winner, verdict):
    checkpoints = [checkpoint(0, 0.40), *trained]
    assert (choose_best(checkpoints), judge_tuning(checkpoints, winner)) == (winner, verdict)


@pytest.mark.parametrize(("after", "verdict"), [(0.602, "within_spread"), (0.61, "helped")])
def test_a_tiny_gain_is_no_help_even_where_the_seeds_agree(after, verdict):
    def in_topic_space(step, silhouette):
        scores = checkpoint(step, 0.4).scores.model_copy(update={"topic_silhouette": Spread(mean=silhouette, std=0)})
        return Checkpoint(step=step, scores=scores)

    assert judge_tuning([in_topic_space(0, 0.6), in_topic_space(5, after)], 5) == verdict


@pytest.mark.parametrize(
    ("silhouette", "floor", "found"),
    [((0.07, 0.012), (0.05, 0.002), True), ((0.07, 0.0), (0.05, 0.01), False), ((0.022, 0.0), (0.014, 0.0), False)],
)
def test_structure_is_a_silhouette_beyond_the_reach_of_noise(silhouette, floor, found):
    real, noise = (Spread(mean=mean, std=std) for mean, std in (silhouette, floor))
    space = SpaceScores(silhouette=real, floor=noise, agreement={})
    assert has_structure(Scores(texts=100, k=5, perplexity=30, map=space, embeddings=space)) == found


@pytest.mark.parametrize(
    ("margin", "shuffled", "found"), [(0.008, 0.001, True), (0.03, 0.028, False), (0.003, -0.01, False)]
)
def test_shuffled_words_set_the_bar_where_they_were_scored(margin, shuffled, found):
    assert has_structure(checkpoint(0, 0.4, 0.04 + margin).scores, shuffled) == found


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

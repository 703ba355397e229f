"""A tree that is being changed. Its levels stay nested, and a topic that is not touched stays as it was."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from stk_train.errors import UserError
from stk_train.records import Records
from stk_train.results import NONE
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.membership import measure_firmness
from stk_train.topics.naming import Topic, describe_topics
from stk_train.topics.partition import find_centres
from stk_train.topics.space import centre
from stk_train.topics.tree import Assignment, TopicTree, number_by_size


class TreeEditor:
    """A `depth` is a level's position, from 0, and `texts` are positions among the distinct texts."""

    def __init__(self, tree: TopicTree, labels: np.ndarray, records: Records, vectors: np.ndarray) -> None:
        """Starts from the topics of `tree`, in which the distinct texts of `records` and `vectors` have `labels`."""
        self.tree, self.records, self.vectors = tree, records, vectors
        self.labels, self.topics = labels.copy(), [list(level) for level in tree.levels]

    def find_members(self, depth: int, topic: int) -> np.ndarray:
        """The texts in `topic` at `depth`. A topic that has none is refused."""
        if topic < 0 or not len(texts := np.flatnonzero(self.labels[depth] == topic)):
            is_retired = 0 <= topic < len(self.topics[depth])
            reason = "was merged, split, emptied or excluded" if is_retired else "does not exist"
            raise UserError(f"topic {topic} of level {depth + 1} {reason}. The Topics sheet lists the ids.")
        return texts

    def rename(self, depth: int, topic: int, name: str) -> None:
        """Gives `topic` at `depth` the user's `name`, which no other topic of its level may have."""
        self.find_members(depth, topic)
        for other in np.setdiff1d(self.labels[depth], [NONE, topic]):
            if self.topics[depth][other].name == name:
                raise UserError(f"topic {other} already has the name {name!r}. Merge the two, or choose another.")
        self._change(depth, topic, name=name, is_named_by_user=True)

    def merge(self, depth: int, topics: Sequence[int]) -> None:
        """Joins the `topics` at `depth` under the id and the parent of the first. Their children stay whole."""
        members = [self.find_members(depth, topic) for topic in topics]
        self.labels[: depth + 1, np.concatenate(members)] = self.labels[: depth + 1, members[0][:1]]
        first = self.topics[depth][topics[0]]
        self._change(depth, topics[0], name=first.name if first.is_named_by_user else "", summary="", stability=None)

    def split(self, depth: int, topic: int, count: int) -> list[int]:
        """Replaces `topic` at `depth` with `count` new topics, and gives their ids, the largest first.

        Its children stay whole, unless it has too few of them.
        """
        texts = self.find_members(depth, topic)
        if len(leaders := np.intersect1d(texts, self.records.families)) < count:
            raise UserError(f"topic {topic} has too few different texts ({len(leaders)}) for {count} parts.")
        if depth + 1 < len(self.labels):
            while len(sizes := np.unique_counts(self.labels[depth + 1, leaders]).counts) < count:
                self.split(depth + 1, int(np.unique(self.labels[depth + 1, leaders])[sizes.argmax()]), 2)
        units = self.labels[depth + 1, leaders] if depth + 1 < len(self.labels) else leaders
        units = np.unique(units, return_inverse=True)[1]
        centres = find_centres(centre(normalize(self.vectors[leaders])), units)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            parts = number_by_size(fit_kmeans(centres, count, 0, weights=np.bincount(units)).labels_[units])
        if parts.max() + 1 < count:
            raise UserError(f"the texts of topic {topic} are too much alike for {count} parts.")
        numbers = [self._add_topic(depth) for _ in range(count)]
        self.labels[depth, texts] = np.array(numbers)[parts[leaders.searchsorted(self.records.leaders[texts])]]
        return numbers

    def move(self, depth: int, texts: np.ndarray, topic: int) -> None:
        """Puts `texts` in `topic` at `depth`, and in the nearest of its finest topics."""
        members = self.find_members(depth, topic)
        texts = np.setdiff1d(texts, members)
        _, first, leaves = np.unique(self.labels[-1, members], return_index=True, return_inverse=True)
        centres = normalize(find_centres(normalize(self.vectors[members]), leaves))
        nearest = (self.vectors[self.records.leaders[texts]] @ centres.T).argmax(axis=1)
        self.labels[:, texts] = self.labels[:, members[first[nearest]]]

    def exclude(self, texts: np.ndarray) -> None:
        """Takes `texts` out of every topic."""
        self.labels[:, texts] = NONE
        if (self.labels == NONE).all():
            raise UserError("this would exclude every record. Leave at least one topic.")

    def open_branch(self, texts: np.ndarray) -> None:
        """Gives `texts` a new topic at every level."""
        for depth in range(len(self.labels)):
            self.labels[depth, texts] = self._add_topic(depth)

    def finish(self, peers: np.ndarray) -> TopicTree:
        """The changed tree. `peers` has each text's nearest other texts, which measure its firmness."""
        levels = describe_topics(self.vectors, self.records, self.labels, self.topics, self._find_doubted_names())
        kept = tuple(tuple(self._keep_untouched(depth, one) for one in level) for depth, level in enumerate(levels))
        clusters = self.labels[self.tree.main]
        return TopicTree(
            kept, self.tree.main, Assignment(self.labels, measure_firmness(clusters, clusters[peers], clusters))
        )

    def _find_doubted_names(self) -> set[tuple[int, int]]:
        """The topics that lost a whole child to an exclusion, and whose built-in names may have come from it."""
        before = self.tree.assignment.labels
        was_excluded = ~np.isin(before[-1], self.labels[-1]) & (self.labels[0, : before.shape[1]] == NONE)
        return {
            (depth, topic)
            for depth, level in enumerate(before)
            for topic in np.setdiff1d(level[was_excluded], [NONE]).tolist()
            if not self.topics[depth][topic].is_named_by_user
        }

    def _keep_untouched(self, depth: int, topic: Topic) -> Topic:
        """Keywords set a topic apart from all others, so they would drift with every edit elsewhere."""
        before, after = self.tree.assignment.labels[depth] == topic.number, self.labels[depth] == topic.number
        if not before.any() or not np.array_equal(np.flatnonzero(before), np.flatnonzero(after)):
            return topic
        old = self.tree.levels[depth][topic.number]
        return topic.model_copy(update={"keywords": old.keywords, "typical": old.typical})

    def _add_topic(self, depth: int) -> int:
        self.topics[depth].append(Topic(number=len(self.topics[depth])))
        return len(self.topics[depth]) - 1

    def _change(self, depth: int, topic: int, **values: object) -> None:
        self.topics[depth][topic] = self.topics[depth][topic].model_copy(update=values)

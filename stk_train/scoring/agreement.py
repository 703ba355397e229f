"""How well a partition agrees with labels, or with other partitions."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics


def score_agreement(labels: np.ndarray, clusters: np.ndarray) -> dict[str, float]:
    """Accuracy, NMI, AMI and ARI of `clusters` against `labels`, over the rows whose label is not "".

    Accuracy pairs clusters with classes, one to one, in the best way.
    """
    known = labels != ""
    if not known.any():
        return {}
    truth, found = np.unique(labels[known], return_inverse=True)[1], clusters[known]
    table = metrics.cluster.contingency_matrix(truth, found)
    return {
        "accuracy": table[linear_sum_assignment(table, maximize=True)].sum() / len(truth),
        "nmi": metrics.normalized_mutual_info_score(truth, found),
        "ami": metrics.adjusted_mutual_info_score(truth, found),
        "ari": metrics.adjusted_rand_score(truth, found),
    }


def find_most_typical(partitions: list[np.ndarray]) -> int:
    """The position of the one among `partitions` that agrees best with the others."""
    return int(np.argmax([sum(metrics.adjusted_rand_score(one, other) for other in partitions) for one in partitions]))

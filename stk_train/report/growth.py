"""What an update did to the clusters, in sentences."""

from stk_train.topics.tree import TopicTree


def describe_growth(before: TopicTree, after: TopicTree, added: int) -> list[str]:
    """What is new, and what grew, in the tree `after` so many records were `added` to the one `before`."""
    sizes = {one.number: one.size for one in before.clusters}
    lines = [
        f"New topic {one.number} “{one.name}”: {one.size:,} records."
        for one in after.clusters
        if one.number not in sizes
    ]
    lines = lines or ["No new topic has formed."]
    grown = [one for one in after.clusters if one.size > sizes.get(one.number, one.size)]
    for one in sorted(grown, key=lambda one: -one.size / sizes[one.number]):
        gain = one.size - sizes[one.number]
        lines.append(
            f"Topic {one.number} “{one.name}” grew by {gain:,} to {one.size:,} ({gain / sizes[one.number]:+.0%})."
        )
    if excluded := added - sum(one.size for one in after.clusters) + sum(sizes.values()):
        lines.append(f"Of the new records, those that are excluded: {excluded:,}.")
    return lines

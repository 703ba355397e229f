"""The result and the recipe of an older run folder, read as today's. Nothing in the folder is changed."""

from typing import Any

# Ways of training that format 1 had. A finished run needs them only to say how its model was made.
_RETIRED = {"train.pairs": "neighbours", "train.view": "scattered", "train.loss": "soft_info_nce"}


def upgrade_result(result: dict[str, Any]) -> dict[str, Any]:
    """The content of a result.json, with what today's format has beside it. Its `format` stays as it was written."""
    if result["format"] > 1:
        return result
    untuned = result["checkpoints"][0]["scores"]
    return result | {
        "levels": [result["k"]],
        "selected_by": "topic_silhouette" if untuned["topic_silhouette"] else "map_silhouette",
        "tuning": "within_spread" if result["tuning"] == "map_only" else result["tuning"],
        "helped_at": ["grouping"] if result["tuning"] == "helped" else [],
    }


def find_retired(settings: dict[str, Any]) -> dict[str, Any]:
    """Those of a saved recipe's `settings` whose values a recipe can no longer have."""
    return {key: value for key, value in _RETIRED.items() if settings.get(key) == value}

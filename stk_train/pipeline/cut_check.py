"""A verdict on structure holds for one k. Clusters with another k face the test again."""

from stk_train.config.schema import Recipe
from stk_train.results import CutCheck, Result
from stk_train.run.store import Store
from stk_train.scoring.protocol import Protocol
from stk_train.scoring.structure import Structure, has_structure, is_beyond_doubt


def check_cut(result: Result, store: Store, protocol: Protocol, recipe: Recipe) -> Result:
    """`result` of `recipe`, with its k tested by `protocol` on the untuned vectors in `store`, unless step 0 had it.

    Topics that a user chose are no cut of the data, and face no such test.
    """
    first, check = result.checkpoints[0].scores, None
    if first and not result.edited and first.k != result.k and (sample := store.read_untuned_sample()):
        untuned, shuffled = sample
        if result.k <= len(untuned) // 2:
            scores, margin = protocol.score_embeddings(untuned, result.k), protocol.measure_margin(shuffled, result.k)
            # Texts that were spared the shuffle for their clear groups face the bar of one that scores nothing.
            is_waived = shuffled is None and result.model and recipe.needs_topics and is_beyond_doubt(first.embeddings)
            holds = has_structure(scores, 0 if is_waived else margin)
            check = CutCheck(k=result.k, untuned=scores, shuffled_margin=margin, structure_found=holds)
    is_found = result.structure_found
    if first and result.cut_check:
        # An earlier cut may have passed where the first k did not.
        structure = Structure(result.shuffled_margin, result.finer_structure, result.weak_encoder)
        is_found = structure.is_found(first.embeddings)
    is_found = is_found or bool(check and check.structure_found)
    return result.model_copy(update={"cut_check": check, "structure_found": is_found})

"""Whether the Hub can serve a model, found with one request."""

from dataclasses import dataclass
from pathlib import Path

from httpx2 import TransportError
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import OfflineModeIsEnabled, RepositoryNotFoundError


@dataclass(frozen=True)
class HubStatus:
    cache_only: bool = False
    advice: str = "Check the model's files, or give another model."
    """For when the model then fails to load."""


def probe_hub(name: str) -> HubStatus:
    """Whether the model `name` must come from the cache, and what to advise if it then fails to load.

    Without a network, the libraries retry every file for half a minute, and can then fail on a cached model.
    """
    if Path(name).is_dir():
        return HubStatus()
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except TransportError, OfflineModeIsEnabled:
        return HubStatus(
            cache_only=True,
            advice=f"It is not in the cache, and {constants.ENDPOINT} cannot be reached. Check the spelling, "
            "the network and HF_HUB_OFFLINE, set HF_ENDPOINT to a mirror, or give a local folder.",
        )
    except RepositoryNotFoundError, ValueError:
        return HubStatus(advice=f"{constants.ENDPOINT} has no such model. Check the spelling, or run `hf auth login`.")
    except OSError:
        return HubStatus(advice="Check that it is a transformers model, and try again.")
    return HubStatus()

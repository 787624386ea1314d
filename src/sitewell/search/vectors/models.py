"""Finds the embedding model that the environment names, and loads it once for the process."""

import logging
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sitewell.errors import EmbeddingError
from sitewell.stemming import ENGLISH
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.search.index import SearchIndex

if TYPE_CHECKING:
    from sitewell.search.vectors.embedder import Embedder

# In English the two find as much, and the first is a tenth of the size and starts in a third of the time.
ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

_ENOUGH_ENGLISH = 0.75  # Of a knowledge base's chunks.
_HUB_SECONDS = 10
_RETRY_SECONDS = 60

log = logging.getLogger(__name__)


class StillLoadingError(EmbeddingError):
    """Asking again later may give the model."""


class _Choice(NamedTuple):
    model: str
    url: str
    key: str


_lock = threading.Lock()
_loads: dict[_Choice, "Future[Embedder]"] = {}
_failed_at: dict[_Choice, float] = {}


def is_switched_off() -> bool:
    return _choice().model.lower() == "none"


def embedder_for(base: KnowledgeBase, seconds: float | None = None) -> "Embedder":
    """The one that searches this knowledge base. Raises `EmbeddingError` with the reason if there is none."""
    if is_switched_off():
        raise EmbeddingError("SITEWELL_EMBEDDING_MODEL is none")
    index = SearchIndex(base)
    if obstacle := index.vectors.obstacle():
        raise EmbeddingError(obstacle)
    progress = index.progress()
    is_english = not progress or progress.chunks_by_language[ENGLISH] >= _ENOUGH_ENGLISH * progress.chunks
    return _loaded(ENGLISH_MODEL if is_english else MULTILINGUAL_MODEL, seconds)


def load_embedder(seconds: float | None = None) -> "Embedder | None":
    """None if the user wants none. Raises `EmbeddingError` if it cannot be had."""
    return None if is_switched_off() else _loaded(ENGLISH_MODEL, seconds)


def _loaded(default: str, seconds: float | None) -> "Embedder":
    """Loading goes on after `seconds`."""
    choice = _choice()
    if not choice.url and not choice.model:
        choice = choice._replace(model=default)
    with _lock:
        if choice not in _loads or time.monotonic() - _failed_at.get(choice, float("inf")) > _RETRY_SECONDS:
            _failed_at.pop(choice, None)
            _loads[choice] = Future()
            threading.Thread(target=_load, args=(choice, _loads[choice]), name="model", daemon=True).start()
        load = _loads[choice]
    try:
        error = load.exception(seconds)
    except TimeoutError:
        raise StillLoadingError("the embedding model is still being loaded") from None
    if isinstance(error, EmbeddingError):
        raise EmbeddingError(str(error))  # Raising the same one again would lengthen its traceback each time.
    return load.result()


def _choice() -> _Choice:
    return _Choice(*(os.environ.get(f"SITEWELL_EMBEDDING_{name.upper()}", "").strip() for name in _Choice._fields))


def _load(choice: _Choice, load: "Future[Embedder]") -> None:
    try:
        load.set_result(_embedder(choice))
    except Exception as error:  # noqa: BLE001 (whoever waits for the model gets it)
        _failed_at[choice] = time.monotonic()
        load.set_exception(error)


def _embedder(choice: _Choice) -> "Embedder":
    from sitewell.search.vectors.endpoint import EndpointEmbedder
    from sitewell.search.vectors.local import LocalEmbedder

    if choice.url:
        return EndpointEmbedder(choice.url, choice.model, choice.key)
    name = choice.model
    folder = Path(name).expanduser()
    if folder.is_dir():
        return LocalEmbedder(name, folder)
    if name.startswith((".", "~")) or folder.is_absolute():
        raise EmbeddingError(f"SITEWELL_EMBEDDING_MODEL: {name} is not a folder")
    return LocalEmbedder(name, _from_hub(name))


def _from_hub(name: str) -> Path:
    """Once it is in the hub client's cache, the network is never asked again."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub

    from sitewell.search.vectors.local import CONFIG, POOLING, PROMPTS, TOKENIZER, WEIGHTS

    with suppress(ValueError):  # A name that the hub cannot have is reported below.
        for weights in WEIGHTS:
            if isinstance(path := hub.try_to_load_from_cache(name, weights), str):
                folder = Path(path.removesuffix(str(Path(weights))))
                if (folder / TOKENIZER).is_file():  # Another program may have fetched the weights alone.
                    return folder
    try:
        offered = [each.rfilename for each in hub.model_info(name, timeout=_HUB_SECONDS).siblings or ()]
        weights = next((each for each in WEIGHTS if each in offered), "")
        if not weights:
            raise EmbeddingError(f"the embedding model {name} has neither ONNX nor safetensors weights")
        log.warning("Downloading the embedding model %s. This happens once.", name)
        for file in (TOKENIZER, CONFIG, POOLING, PROMPTS):
            if file in offered:
                hub.hf_hub_download(name, file)
        # The weights come last, so that they stand for the whole.
        return Path(str(hub.hf_hub_download(name, weights)).removesuffix(str(Path(weights))))
    except EmbeddingError:
        raise
    except Exception as error:  # noqa: BLE001 (the client passes on the errors of its own libraries)
        cause = str(error).strip().partition("\n")[0]
        raise EmbeddingError(f"the embedding model {name} cannot be downloaded: {cause}") from None

"""Pretrained models, from the Hugging Face hub or from a folder."""

# fingerprint: skip - a stage's fingerprint holds the revision of what this fetches

import os
from pathlib import Path

from shelfwise.errors import ShelfwiseError, TransientError
from shelfwise.io.hashing import cached_hash, hash_of_text
from shelfwise.layout import locate

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Whichever revision this file was first fetched from is used from then on: that keeps runs alike, and offline.
ANCHOR_FILE = "tokenizer.json"
WITHOUT_HUB = "To do without it, set tokenizer.embeddings to a local folder, or to 'none'."
ALTERNATIVES = (
    "Set tokenizer.embeddings to a Hugging Face model's name or folder, to a GloVe text file, or to 'none' "
    "(for example: shelfwise train --set tokenizer.embeddings=none)."
)


def model_file(name: str, file: str) -> Path:
    folder = locate(name)
    if not folder.is_dir():
        return _fetch(name, file, None if file == ANCHOR_FILE else revision(name))
    if not (folder / file).exists():
        raise ShelfwiseError(f"The folder {name} has no {file}. {ALTERNATIVES}")
    return folder / file


def model_folder(name: str) -> Path:
    """A folder with a model's configuration and weights."""
    if locate(name).is_dir():
        return locate(name)
    model_file(name, "model.safetensors")
    return model_file(name, "config.json").parent


def revision(name: str) -> str:
    """The hub's commit, or for a local file or folder, a hash of its content."""
    path = locate(name)
    if path.is_file():
        return cached_hash(path)
    if path.is_dir():
        return hash_of_text(" ".join(cached_hash(file) for file in sorted(path.iterdir()) if file.is_file()))
    return _fetch(name, ANCHOR_FILE, None).parent.name  # the hub's cache names a snapshot's folder by its commit


def _fetch(name: str, file: str, commit: str | None) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(name, file, revision=commit)
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(name, file, revision=commit))
    except Exception as error:  # the hub lets its HTTP client's own errors through
        cause = type(error).__name__
        if _is_outage(error) and not hub.constants.HF_HUB_OFFLINE:
            raise TransientError(
                f"The model hub cannot be reached for '{name}' ({cause}). Try again later. {WITHOUT_HUB}"
            ) from error
        raise ShelfwiseError(f"Could not fetch '{name}' from the model hub ({cause}). {ALTERNATIVES}") from error


def _is_outage(error: BaseException) -> bool:
    """As against a name that the hub does not have, or may not give."""
    if (response := getattr(error, "response", None)) is not None:
        return bool(response.status_code >= 500 or response.status_code in (408, 429))
    if error.__cause__:
        return _is_outage(error.__cause__)
    return not isinstance(error, ValueError)

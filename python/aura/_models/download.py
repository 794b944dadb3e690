"""Fetches a model from Hugging Face. Only `aura model pull` calls it."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from aura._api.errors import InputError, NotFoundError
from aura._client import native

Quant = Literal["Q8_0", "Q4_0"]

_INDEX = "model.safetensors.index.json"
_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "chat_template.jinja",
    _INDEX,
)
_WEIGHTS = re.compile(r"model(-[\w.-]+)?\.safetensors", re.ASCII)
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class Offered(Struct, frozen=True):
    """`name` is the last part of its repository's."""

    alias: str
    repo: str
    about: str = ""
    quant: Quant = "Q8_0"

    @property
    def name(self) -> str:
        return self.repo.partition("/")[2]


OFFERED = (
    Offered("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "the default; 0.4 GB"),
    Offered("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", "for tests; 0.15 GB"),
    Offered("phi-3-mini", "microsoft/Phi-3-mini-4k-instruct", "about 2.2 GB", "Q4_0"),
    Offered("gemma-2b", "google/gemma-2b-it", "about 1.5 GB; needs a Hugging Face login", "Q4_0"),
    Offered("minilm", "sentence-transformers/all-MiniLM-L6-v2", "for search and requests; 0.1 GB"),
)


class HubUnavailable(InputError):
    """The hub refused or did not answer, and the model is not in its cache on this machine."""


def find(name: str) -> Offered:
    """One of the offered models by any of its names, or else any repository."""
    for offered in OFFERED:
        if name.casefold() in (offered.alias, offered.name.casefold(), offered.repo.casefold()):
            return offered
    if not _REPOSITORY.fullmatch(name):
        names = ", ".join(offered.name for offered in OFFERED)
        raise NotFoundError(f"no model is called {name!r}; give OWNER/REPOSITORY or one of: {names}")
    return Offered(name, name)


def download(repo: str, *, show_progress: bool) -> Path:
    """The folder in Hugging Face's cache that holds the weights and tokenizer.

    A model that Aura cannot run is refused before its weights are fetched. A cut download resumes.
    """
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        from huggingface_hub import errors, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars
    except ImportError:
        raise InputError(
            "downloading needs the `models` extra; in Aura's clone, run: pip install '.[models]'"
        ) from None
    if not show_progress:
        disable_progress_bars()
    try:
        folder = Path(snapshot_download(repo, allow_patterns=list(_SMALL_FILES)))
        if not (folder / "config.json").exists():
            raise _without_weights(repo)
        native.check_model_source(folder, _is_an_embedder(folder))
        for name in _weight_files(repo, folder):
            _fetch_weights(repo, folder / name)
    except InputError:
        raise
    except errors.RemoteEntryNotFoundError:
        raise _without_weights(repo) from None
    except errors.GatedRepoError:
        raise InputError(
            f"{repo} is gated: accept its licence on its Hugging Face page, then set HF_TOKEN or run `hf auth login`"
        ) from None
    except errors.RepositoryNotFoundError:
        raise NotFoundError(f"Hugging Face has no model {repo}, or none that you may see") from None
    except errors.HFValidationError:
        raise InputError(f"{repo} cannot be the name of a repository") from None
    except Exception as error:  # each release of the client has an HTTP library of its own
        raise _explained(repo, error) from None
    return folder


class _Index(Struct):
    weight_map: dict[str, str]


def _weight_files(repo: str, folder: Path) -> list[str]:
    if not (folder / _INDEX).exists():
        return ["model.safetensors"]
    try:
        names = sorted(set(msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Index).weight_map.values()))
    except msgspec.DecodeError as error:
        raise InputError(f"{repo} has a damaged {_INDEX}: {error}") from None
    if not all(map(_WEIGHTS.fullmatch, names)):
        raise _without_weights(repo)
    return names


def _fetch_weights(repo: str, path: Path) -> None:
    """Adds a file to a snapshot, going on from what an earlier run got. The hub's own client throws that away."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import WeakFileLock, build_hf_headers  # type: ignore[attr-defined]

    if path.exists():
        return
    url = hf_hub_url(repo, path.name, revision=path.parent.name)
    stated = get_hf_file_metadata(url)
    part = path.with_name(f"{path.name}.part")
    with WeakFileLock(path.with_name(f"{path.name}.lock")):
        if path.exists():  # another process fetched it meanwhile
            return
        with part.open("ab") as file:
            if file.tell() > (stated.size or 0):
                file.truncate(file.seek(0))
            headers, name = build_hf_headers(), path.name
            http_get(
                url, file, resume_size=file.tell(), headers=headers, expected_size=stated.size, displayed_filename=name
            )
        with part.open("rb") as written:
            digest = hashlib.file_digest(written, "sha256").hexdigest()
        # The tag of a large file is its SHA-256.
        if stated.etag and len(stated.etag) == len(digest) and stated.etag != digest:
            part.unlink()
            raise InputError(f"{path.name} of {repo} was damaged on the way; pull it again")
        part.replace(path)


def _without_weights(repo: str) -> InputError:
    return InputError(f"{repo} has no safetensors weights; if it has a GGUF file, give that to `aura model use`")


def _explained(repo: str, error: BaseException) -> BaseException:
    refusal = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    if status := getattr(refusal, "status_code", None):
        advice = "if it is gated or private, set HF_TOKEN" if status in (401, 403) else "try again later"
        return HubUnavailable(f"Hugging Face refused {repo} with HTTP {status}; {advice}")
    if isinstance(error, OSError) and error.filename:  # a full disk, say
        return error
    return HubUnavailable(
        f"cannot reach Hugging Face for {repo} ({type(error).__name__}); check the connection and HF_HUB_OFFLINE, "
        "or give a local file to `aura model use`"
    )


def install(source: Path, name: str, quant: Quant, folder: Path, progress: Callable[[int, int], object]) -> Path:
    """Puts a downloaded model in `folder`, whole or not at all: as a GGUF file, or an embedding model as a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if not _is_an_embedder(source):
        out = folder / f"{name}-{quant}.gguf"
        native.convert_model(source, out, quant, progress)
        return out
    native.check_model(None, [], source)
    with tempfile.TemporaryDirectory(dir=folder, suffix=".part") as staging:
        copy = shutil.copytree(source, Path(staging) / name)
        if (folder / name).exists():
            (folder / name).rename(Path(staging) / "replaced")
        return copy.rename(folder / name)


class _Config(Struct):
    model_type: str = ""


def _is_an_embedder(source: Path) -> bool:
    try:
        return msgspec.json.decode((source / "config.json").read_bytes(), type=_Config).model_type == "bert"
    except (FileNotFoundError, msgspec.DecodeError):
        return False  # converting names the fault

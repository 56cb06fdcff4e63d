"""Finding model files: where the user keeps them, in the cache, or on the Hugging Face hub."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
from onnxruntime.capi import onnxruntime_pybind11_state as onnx
from safetensors import SafetensorError

from coach.model import ModelError
from server.llm.local_voice import conversion

PIPER_REPOSITORY = "rhasspy/piper-voices"
_PIPER_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<name>\w+)-(?P<quality>\w+)")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
FAILURES = (
    *(OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError, httpx.HTTPError),
    *(onnx.Fail, onnx.InvalidArgument, onnx.InvalidGraph, onnx.InvalidProtobuf, onnx.NoSuchFile),
)


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Turn any failure to fetch or read a model into one clear error."""
    try:
        yield
    except FAILURES as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        message = f"Could not load {what}: {cause[:300]}"
        raise ModelError("voice_unavailable", message, fatal=True) from error


def find_voice(voice: str, models_dir: Path) -> Path:
    """Return the .onnx file. Its settings lie beside it, in the same name plus .json."""
    if voice.endswith(".onnx"):
        return Path(voice).expanduser()
    if not (parts := _PIPER_NAME.fullmatch(voice)):
        raise ValueError("give a name such as en_US-ljspeech-medium, or an .onnx file")
    folder = models_dir / "piper"
    path = "/".join([*parts.group("language", "locale", "name", "quality"), f"{voice}.onnx"])
    for name in (f"{path}.json", path):
        if not (folder / name).exists():
            hf_hub_download(PIPER_REPOSITORY, name, local_dir=folder)
    return folder / path


def find_whisper(whisper: str, models_dir: Path) -> Path:
    """Return a folder in CTranslate2's format, converting a Transformers checkpoint once."""
    given = Path(whisper).expanduser()
    if (given / conversion.CONVERTED_WEIGHTS).exists():
        return given
    if given.is_dir():
        weights = (given / conversion.WEIGHTS).stat()
        name = f"{given.resolve().name}-{weights.st_size}-{weights.st_mtime_ns}"
    elif _HUB_NAME.fullmatch(whisper):
        name = whisper.replace("/", "--")
    else:
        raise ValueError("give a hub name such as openai/whisper-base, or a folder that exists")
    converted = models_dir / "whisper" / name
    if not converted.exists():
        with _built_whole(converted) as draft:
            source = given if given.is_dir() else _download_whisper(whisper, draft.parent)
            conversion.convert(source, draft)
    return converted


def _download_whisper(repository: str, folder: Path) -> Path:
    for name in conversion.SOURCE_FILES:
        hf_hub_download(repository, name, local_dir=folder)
    return folder


@contextmanager
def _built_whole(target: Path) -> Iterator[Path]:
    """A start that is interrupted, or that races another worker's, leaves no half-made folder."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, "converted")
        draft.mkdir()
        yield draft
        try:
            draft.rename(target)
        except OSError:
            if not target.exists():
                raise

"""The real speech models are downloaded once, to where the product keeps them."""

import os
from pathlib import Path

import pytest

from server.config import Settings
from server.llm.local_voice import is_installed

MODELS_DIR = Path(
    os.environ.get("FIRSTSTEP_MODELS_DIR") or Settings.model_fields["models_dir"].default
)

needs_voice_extra = pytest.mark.skipif(
    not is_installed(), reason="missing program: the voice extra"
)

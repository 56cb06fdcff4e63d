"""The real speech models, downloaded once into the user's cache and shared by every test run."""

import pytest
from platformdirs import user_cache_path

from server.llm.local_voice import is_installed

MODELS_DIR = user_cache_path("firststep-tests") / "models"

needs_voice_extra = pytest.mark.skipif(
    not is_installed(), reason="missing program: the voice extra"
)

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("FIRSTSTEP_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("public data is absent: set FIRSTSTEP_TEST_DATA to its folder")
    return Path(folder)

"""`python -m server`, for hosts that install the requirements but not the project."""

import sys

from server.cli import main

sys.exit(main())

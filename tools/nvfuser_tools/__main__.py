"""For `python -m nvfuser_tools`, which needs no installation."""

import sys

from nvfuser_tools.cli import main

sys.exit(main())

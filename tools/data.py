"""Where the data sets are. docs/data.md says what the folder holds."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("STREAMER_DATA") or ROOT.parent / "shared/data")

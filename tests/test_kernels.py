import os
import subprocess
import sys

PROGRAM = """
import sys
from streamer.kernels import kernel

@kernel
def double(value):
    return 2 * value

print(double(21), "numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_runs_without_loading_the_compiler(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [subprocess.check_output([sys.executable, program], env=environment, text=True) for _ in range(2)]
    assert [run.split() for run in runs] == [["42", "True"], ["42", "False"]]

import subprocess
import sys

# Exit handlers run last to first, so this one sees what the command's has done.
PROGRAM = """
import atexit, gc, runpy
atexit.register(lambda: print(len(gc.get_objects()) < gc.get_freeze_count()))
runpy.run_module("streamer", run_name="__main__")
"""


def test_the_command_leaves_the_last_garbage_collection_little_to_search():
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, "annotate", "--help"], text=True)
    assert output.splitlines()[-1] == "True"

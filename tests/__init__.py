import os
import sys

# Several workers and many child processes import the same libraries. Let them share the bytecode.
# This is set here because it must come before the imports in conftest.py.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

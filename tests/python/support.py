"""What tests that run other programs share."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*words, **keywords):
    """The output of a program that must succeed. Pytest shows its stderr after a failure."""
    command = [str(word) for word in words]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=600, **keywords)
    assert done.returncode == 0, f"{' '.join(command)}\n{done.stdout}"
    return done.stdout

"""Runs a suite in the Python that has torch, transformers and the built module."""

import os
import sys

from module import BUILD, PYTHON, prepare_module

prepare_module("hf:")
os.environ["PYTHONPATH"] += f"{os.pathsep}{BUILD / 'python'}"
os.environ["HF_HUB_OFFLINE"] = "1"
os.execv(PYTHON, [PYTHON, "-B", "-m", "unittest", "--verbose", *sys.argv[1:]])

"""Train, tune and export networks from labelled faces. Nothing here uses Django."""

import os

# Each step of a patch network maps its largest tensors afresh, and in small pages that takes up to half of its time.
# This has torch ask Linux for huge pages. Torch reads it when it makes its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_blocks_run(page):
    path = Path(__file__).parents[2] / page
    blocks, names = re.findall(r"```python\n(.*?)```", path.read_text(), re.DOTALL), {}
    assert blocks
    for block in blocks:
        if "import dask" in block:
            pytest.importorskip("dask")
        exec(block, names)

"""Writes each ```rules block of a page to a file. A first line such as `# common.rules` names it."""

import re
import sys
from pathlib import Path

page, folder = map(Path, sys.argv[1:])
folder.mkdir(parents=True)
text = page.read_text()
blocks = re.findall(r"^```rules\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
assert blocks and 2 * len(blocks) == text.count("```"), "every block must be marked as rules"
for number, block in enumerate(blocks):
    named = re.match(r"# (\w+\.rules)\n", block)
    kind = "native" if "native fn" in block else "example"
    (folder / (named[1] if named else f"{kind}{number}.rules")).write_text(block)

"""run_tutorial.py PAGE FOLDER: saves each named block of a page as a file, and runs its `console` blocks.

The lines below a command must be among those that it prints, in order.
"""

import re
import subprocess
import sys
from pathlib import Path

page, folder = map(Path, sys.argv[1:])
folder.mkdir(parents=True)
commands = 0
for language, name, text in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
    if name:
        (folder / name).write_text(text)
    if language != "console":
        continue
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, *wanted = step.splitlines()
        done = subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True, check=False)
        said = done.stdout + done.stderr
        lines = iter(said.splitlines())
        if done.returncode or "warning:" in said or not all(line in lines for line in wanted):
            sys.exit(f"$ {command}\nexit {done.returncode}\n{said}")
        commands += 1
print(f"{commands} commands ran")

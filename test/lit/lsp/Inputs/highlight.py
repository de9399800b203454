"""Prints the scopes that a TextMate grammar of plain `match` rules gives to a file's words."""

import json
import re
import sys
from pathlib import Path

rules = [(re.compile(rule["match"]), rule) for rule in json.loads(Path(sys.argv[1]).read_text())["patterns"]]
for line in Path(sys.argv[2]).read_text().splitlines():
    at = 0
    while found := [(match, rule) for regex, rule in rules if (match := regex.search(line, at))]:
        match, rule = min(found, key=lambda pair: pair[0].start())
        for group, scope in rule.get("captures", {0: rule}).items():
            print(match[int(group)], scope["name"])
        at = match.end()

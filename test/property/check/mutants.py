"""mutants.py GRAFT RULES...: fails unless `graft check` catches seven in ten of the mutants not known to be right."""

import json
import subprocess
import sys
from pathlib import Path

# These say only whether a rewrite pays, which the check does not judge. A guard of results never belongs here.
POLICIES = """
are_nested are_only_squeezed is_dequantized is_only_sliced is_quick is_replaceable is_worth_dividing may_end_fusion
meets_only_arithmetic transposes_for_free
"""


def right_mutants():
    sections = Path(__file__).with_name("survivors.txt").read_text().split("\n[")
    return {line for section in sections if section.startswith("right:") for line in section.splitlines()[1:]}


def reports_of(graft, file):
    flags = ["--strict", "--mutants", "--json", "--trials", "400", "--policy", ",".join(POLICIES.split())]
    return json.loads(subprocess.run([graft, "check", file, *flags], stdout=subprocess.PIPE, check=True).stdout)


def main(graft, *files):
    reports = [report for file in files for report in reports_of(graft, file)]
    caught = sum(report["status"] == "failed" for report in reports)
    survivors = [f"{report['rule']} {report['message']}" for report in reports if report["status"] == "passed"]
    right = right_mutants()
    missed = [survivor for survivor in survivors if survivor not in right]
    print(*missed, f"{caught} caught, {len(missed)} missed, {len(survivors) - len(missed)} still right", sep="\n")
    return 0 if caught > 0 and 3 * caught >= 7 * len(missed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

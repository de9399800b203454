"""mutants.py GRAFT RULES...: fails unless `graft check` catches nine in ten of the mutants that are wrong rules."""

import json
import subprocess
import sys
from pathlib import Path

# These say whether a rewrite pays, has a kernel, or keeps clear of overflow, none of which the check judges.
POLICIES = """
adds_safely are_nested are_only_squeezed has_clip_kernel has_float_kernels has_gather_kernel has_integer_kernels
has_kernel has_small_gain is_counted_right is_dequantized is_half is_moderate is_one_number is_only_sliced is_quick
is_replaceable is_rounded_later is_worth_dividing joins_bias keeps_term magnitude magnitudes may_end_fusion
meets_only_arithmetic multiplies_safely normalizes_safely scales_safely spans_several_axes suits_gather suits_gemm
takes_factor takes_mask transposes_for_free
"""


def right_mutants():
    sections = Path(__file__).with_name("survivors.txt").read_text().split("\n[")
    return {line for section in sections if section.startswith("right:") for line in section.splitlines()[1:]}


def main(graft, *files):
    flags = ["--strict", "--mutants", "--json", "--trials", "400", "--policy", ",".join(POLICIES.split())]
    reports = json.loads(subprocess.run([graft, "check", *files, *flags], stdout=subprocess.PIPE, check=True).stdout)
    caught = sum(report["status"] == "failed" for report in reports)
    survivors = [f"{report['rule']} {report['message']}" for report in reports if report["status"] == "passed"]
    right = right_mutants()
    missed = [survivor for survivor in survivors if survivor not in right]
    print(*missed, f"{caught} caught, {len(missed)} missed, {len(survivors) - len(missed)} still right", sep="\n")
    return 0 if caught >= 9 * len(missed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Proves the library's rules, and fails if one has a weaker proof than proofs.tsv records."""

from __future__ import annotations

import argparse
import csv
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RECORD = ROOT / "test" / "property" / "check" / "proofs.tsv"
FOLDERS = ["rules", "rules/optional", "rules/lowering"]
STRENGTHS = ["none", "bounded", "any-size"]

#: For each `set.rule`, the strength of its proof and the rank that it reaches.
Proofs = dict[str, tuple[str, int]]


def recorded() -> Proofs:
    with RECORD.open() as file:
        return {rule: (strength, int(rank)) for rule, strength, rank in csv.reader(file, delimiter="\t")}


def proved(graft: str, files: list[Path]) -> Proofs:
    """The tests of the rules themselves run elsewhere, with more trials."""
    command = [graft, "check", *map(str, files), "--prove", "--json", "--trials", "20"]
    proofs = {}
    for report in json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout):
        name = f"{report['set']}.{report['rule']}"
        if report["status"] == "failed":
            print(f"{name}: {report['message']}\n{report.get('counterexample', '')}", file=sys.stderr)
        rank = re.fullmatch(r"up to rank (\d+)", report.get("proof_notes", [""])[0])
        proofs[name] = ("refuted" if report["status"] == "failed" else report["proof"], int(rank[1]) if rank else 0)
    return proofs


def is_weaker(proof: tuple[str, int], before: tuple[str, int]) -> bool:
    return proof[0] == "refuted" or (STRENGTHS.index(proof[0]), proof[1]) < (STRENGTHS.index(before[0]), before[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="rule files; without any, the whole library")
    parser.add_argument("--graft", default=str(ROOT / "build" / "bin" / "graft"), help="the program to ask")
    parser.add_argument("--update", action="store_true", help="record what was proved, weaker or not")
    options = parser.parse_args()

    before, now = recorded(), Proofs()
    for files in [options.files] if options.files else [sorted((ROOT / name).glob("*.rules")) for name in FOLDERS]:
        proofs = proved(options.graft, files)
        print(f"{files[0].parent.name}: {dict(Counter(strength for strength, _ in proofs.values()))}", flush=True)
        now |= proofs
    if options.update:
        rows = (before if options.files else {}) | {rule: proof for rule, proof in now.items() if proof[0] != "refuted"}
        RECORD.write_text("".join(f"{rule}\t{strength}\t{rank}\n" for rule, (strength, rank) in sorted(rows.items())))
        before = rows
    lost = [rule for rule, proof in now.items() if is_weaker(proof, before.get(rule, ("none", 0)))]
    for rule in lost:
        print(f"{rule}: {now[rule]}, and was {before.get(rule)}", file=sys.stderr)
    return 1 if lost or not now else 0


if __name__ == "__main__":
    sys.exit(main())

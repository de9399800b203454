"""The configuration of ../rule_tests, for this folder."""

from pathlib import Path

config = globals()["config"]
globals()["lit_config"].load_config(config, str(Path(__file__).parents[1] / "rule_tests" / "lit.cfg.py"))
config.test_source_root = str(Path(__file__).parent)

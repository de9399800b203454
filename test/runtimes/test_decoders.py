import numpy as np
import pytest
from decoder import LAYERS, Decoder, feed

ALIKE, APART = ["past_sequence_length"] * 4, ["k0", "v0", "k1", "v1"]
FEEDS = [
    feed(tokens=1, past=0),
    feed(tokens=5, past=0),
    feed(tokens=5, past=0, padding=(0, 2, 4)),
    feed(tokens=3, past=2, padding=(3, 0)),
    feed(tokens=1, past=4, padding=(0, 2)),
]


def assert_same(before, after, inputs):
    for want, got in zip(before(**inputs), after(**inputs), strict=True):
        assert np.isfinite(want).all()
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "flags", ["", "--enable ort", "--opset 23", "--opset 23 --enable ort", "--opset 23 --enable decompose"]
)
@pytest.mark.parametrize(
    "mask_length, caches", [("past_sequence_length + 1", ALIKE), ("total", ALIKE), ("total", APART)]
)
@pytest.mark.parametrize("is_eager", [True, False])
def test_prompts_and_steps_give_the_same_results(optimize, is_eager, mask_length, caches, flags):
    before, after = optimize(Decoder(is_eager, mask_length, caches).model, flags)
    for inputs in FEEDS:
        assert_same(before, after, inputs)
    if flags == "--opset 23" and caches == ALIKE:
        assert after.operators.count("Attention") == LAYERS


def test_caches_that_are_named_apart_may_differ(optimize):
    before, after = optimize(Decoder(True, "total", APART).model, "--opset 23")
    assert_same(before, after, feed(tokens=1, past=3, cache_lengths=[3, 3, 0, 3]))
    assert_same(before, after, feed(tokens=1, past=0, cache_lengths=[0, 0, 3, 3]))


def test_caches_that_are_given_one_name_are_fused(optimize):
    before, after = optimize(Decoder(True, "total", APART).model, "--opset 23 --dim v0=k0 --dim k1=k0 --dim v1=k0")
    assert after.operators.count("Attention") == LAYERS
    for inputs in FEEDS:
        assert_same(before, after, inputs)

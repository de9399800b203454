"""The steps that fit a language model to an accelerator. None changes the model that it is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from graft._model import Model, Source
from graft._steps import optimize


def _run(model: Source, name: str, **options: object) -> Model:
    given = [
        f"{key.replace('_', '-')}={'true' if value is True else value}"
        for key, value in options.items()
        if value is not None and value is not False and value != ""
    ]
    return optimize(model, passes=f"{name}{{{' '.join(given)}}}")


def resize(
    model: Source,
    *,
    seq: int | None = None,
    context: int | None = None,
    axes: Mapping[str, Sequence[str]] | None = None,
) -> Model:
    """A decoder that takes `seq` tokens in a call, and `context` in the cache and the call together.

    `axes` says what the axes of the inputs or outputs that match a regular expression mean, as in
    {"tokens": ["batch", "seq"]}.
    """
    seeds = [f"{pattern}:{'/'.join(meanings)}" for pattern, meanings in (axes or {}).items()]
    for seed in seeds:
        if set(seed) & set(" ,=}"):
            raise ValueError(f"axes cannot hold a space, ',', '=' or '}}': {seed!r}")
    return _run(model, "resize", seq=seq, context=context, axes=",".join(seeds))


def split_heads(
    model: Source,
    *,
    head_split: Mapping[int, int] | None = None,
    permute_kv_cache: bool = False,
    layout: bool = True,
) -> Model:
    """The model with attention computed one head at a time.

    `head_split` gives the heads in each piece, by head count, where -1 is any count. `permute_kv_cache` makes the
    caches [heads, batch, ...]. With `layout`, the pass `optimize-layout` runs afterwards.
    """
    pieces = ",".join(f"{heads}:{size}" for heads, size in (head_split or {}).items())
    return _run(model, "split-heads", head_split=pieces, permute_kv_cache=bool(permute_kv_cache), no_layout=not layout)


def adapt_moe(model: Source, *, predicate: bool = True, experts_per_token: int | None = None) -> Model:
    """The model with static shapes in its mixtures of experts.

    `predicate` adds the Where that lets a back end skip an expert. `experts_per_token` overrides the model's own
    number, which changes results.
    """
    return _run(model, "adapt-moe", no_predicate=not predicate, experts_per_token=experts_per_token)

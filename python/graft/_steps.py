"""The commands of the `graft` program, as functions. None changes the model that it is given."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from _graft_command import offer_libraries
from numpy.typing import ArrayLike

from graft import _native
from graft._arguments import (
    InputValues,
    Names,
    Params,
    Paths,
    load_driver,
    names_of,
    params_of,
    passes_of,
    path_of,
    paths_of,
    tensor_of,
)
from graft._diagnostics import MismatchError
from graft._model import Model, Source

Feed: TypeAlias = Mapping[str, ArrayLike]


def _feeds_of(inputs: Feed | Iterable[Feed]) -> list[Feed]:
    return [inputs] if isinstance(inputs, Mapping) else list(inputs)


def _tensors_of(feeds: Iterable[Feed]) -> list[list[tuple[str, _native.Tensor]]]:
    return [[(name, tensor_of(data)) for name, data in feed.items()] for feed in feeds]


def optimize(
    model: Source,
    *,
    rules: Paths = (),
    params: Params | None = None,
    passes: Names = "default",
    include: Paths = (),
    plugins: Paths = (),
    enable: Names = (),
    skip: Names = (),
    fast_math: bool = False,
    target: str | os.PathLike[str] = "default",
    without: Names = (),
    take: str | Sequence[str] = (),
    keep_qdq: bool = False,
    partial: bool = False,
    dtype: Names = (),
    keep_float: Names = (),
    retype_io: bool = False,
    inputs: Feed | Iterable[Feed] = (),
    opset: int | None = None,
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, int] | None = None,
    trust_dim_names: bool = False,
    use_value_info: bool = False,
    save_shapes: bool = False,
    set: InputValues | None = None,
    rename: Mapping[str, str] | None = None,
    verify: bool = False,
    **settings: object,
) -> Model:
    """The model after the default pipeline, or after `passes`, such as "inline,cse{size-limit=10}".

    The sets in the files `rules` join the default pipeline, and `passes` can name them. `include` holds the folders
    of their imports. `target` is a built-in target or a file; Error is raised if the result holds a node that it does
    not take. `inputs` are real ones, which decide what fits in `dtype`; they imply `verify`. The other
    keywords are the flags of `graft opt`, such as `max_fold_growth="unlimited"`.
    """
    driver = load_driver(
        set,
        passes=None if passes == "default" else passes_of(passes),
        rules=rules,
        params=params_of(params),
        include=include,
        plugins=plugins,
        enable=enable,
        skip=skip,
        fast_math=fast_math,
        target=os.fspath(target),
        without=without,
        take=take,
        keep_qdq=keep_qdq,
        partial=partial,
        dtype=dtype,
        keep_float=keep_float,
        retype_io=retype_io,
        opset=opset,
        input_shapes=input_shapes,
        dims=dims,
        trust_dim_names=trust_dim_names,
        use_value_info=use_value_info,
        save_shapes=save_shapes,
        rename=rename,
        **settings,
    )
    feeds = _feeds_of(inputs)
    if feeds:
        offer_libraries()
        driver.use_inputs(_tensors_of(feeds))
    original = Model(model)
    result = Model._of(driver.apply(original._snapshot, "", None)[0])
    if verify or feeds:
        _compare(driver, original, result, feeds, is_result=True)
    return result


def infer_shapes(
    model: Source,
    *,
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, int] | None = None,
    trust_dim_names: bool = False,
    use_value_info: bool = False,
    plugins: Paths = (),
) -> Model:
    """The model with the type and shape of every result declared."""
    return optimize(
        model,
        passes="infer-shapes",
        skip="check-types,free-batch",
        input_shapes=input_shapes,
        dims=dims,
        trust_dim_names=trust_dim_names,
        use_value_info=use_value_info,
        plugins=plugins,
    )


def info(
    model: Source,
    *,
    target: str | os.PathLike[str] = "default",
    without: Names = (),
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, int] | None = None,
    trust_dim_names: bool = False,
    rules: Paths = (),
    params: Params | None = None,
    include: Paths = (),
    plugins: Paths = (),
) -> dict[str, Any]:
    """What `graft info --json` prints. Of a model that is given by its path, no weight is read."""
    driver = _native.load_driver(
        target=os.fspath(target),
        without=without,
        input_shapes=input_shapes,
        dims=dims,
        trust_dim_names=trust_dim_names,
        rules=rules,
        params=params_of(params),
        include=include,
        plugins=plugins,
    )
    source = path_of(model) if isinstance(model, str | os.PathLike) else Model(model)._snapshot
    return dict(json.loads(driver.describe(source)))


def verify(
    first: Source,
    second: Source,
    *,
    inputs: Feed | Iterable[Feed] = (),
    rtol: float | None = None,
    atol: float | None = None,
    seed: int = 0,
    rules: Paths = (),
    include: Paths = (),
    plugins: Paths = (),
) -> dict[str, float]:
    """Runs both models in ONNX Runtime, on `inputs` or on generated ones, and returns each output's largest error.

    Raises MismatchError if they disagree, and Error if they cannot be run. `rules` gives the operators that it
    declares their meaning.
    """
    if any(bound is not None and not bound >= 0 for bound in (rtol, atol)):
        raise ValueError("a tolerance must be zero or more")
    driver = _native.load_driver(rules=rules, include=include, plugins=plugins)
    return _compare(driver, Model(first), Model(second), _feeds_of(inputs), seed, rtol, atol)


def _compare(
    driver: _native.Driver,
    first: Model,
    second: Model,
    feeds: Iterable[Feed] = (),
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    is_result: bool = False,
) -> dict[str, float]:
    offer_libraries()
    tensors = _tensors_of(feeds)
    mismatch, errors = driver.compare(first._snapshot, second._snapshot, tensors, seed, rtol, atol, is_result)
    if mismatch:
        raise MismatchError(mismatch)
    return errors


@dataclass(frozen=True)
class RuleReport:
    """What `check` found for one rule. It is true if the rule passed."""

    set: str
    rule: str
    place: str
    status: Literal["passed", "untested", "failed"]
    #: The instances on which the rule fired and both graphs ran.
    tested: int
    #: Why it has not passed.
    message: str
    #: Of a failure, as text for `Model.parse`.
    counterexample: str
    proof: Literal["any-size", "bounded", "none"] = "none"
    #: With `prove`, how far the proof goes, or why there is none.
    proof_notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "passed"


def check(
    rules: Paths,
    *,
    only: Names = (),
    trials: int | None = None,
    seed: int = 0,
    params: Params | None = None,
    include: Paths = (),
    plugins: Paths = (),
    prove: bool = False,
    effort: int | None = None,
) -> list[RuleReport]:
    """Tests each rule in the files, or `only` the rules and sets named, on generated instances in ONNX Runtime.

    With `prove`, each that passes also goes to Z3, which may spend `effort` of its own units on it.
    """
    files = paths_of(rules)
    if not files:
        raise ValueError("there are no rule files to check")
    if trials is not None and not 1 <= trials <= 10**9:
        raise ValueError("trials must be from 1 to a billion")
    if effort is not None and not (prove and 1 <= effort < 2**64):
        raise ValueError("effort must be positive, and needs prove=True")
    offer_libraries()
    driver = _native.load_driver(rules=files, params=params_of(params), include=include, plugins=plugins)
    return [RuleReport(*row) for row in driver.check(names_of(only), trials, seed, prove, effort)]

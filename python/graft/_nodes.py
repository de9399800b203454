"""What a pass that is written in Python sees of a model, and how it answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from graft import _native
from graft._arguments import DTYPES, tensor_of

_Native = TypeVar("_Native")


class _Visit:
    """One call of the pass. The native objects are borrowed, so nothing may reach them once it is over."""

    def __init__(self, attempt: _native.Attempt) -> None:
        self._attempt: _native.Attempt | None = attempt

    def end(self) -> None:
        self._attempt = None

    def attempt(self) -> _native.Attempt:
        if self._attempt is None:
            raise RuntimeError("a node or a value lasts only for the call of the pass that it was given to")
        return self._attempt

    def wrap(self, values: Sequence[_native.Value | None]) -> tuple[Value | None, ...]:
        return tuple(None if value is None else Value(self, value) for value in values)

    def unwrap(self, operand: Operand) -> _native.Value | None:
        if isinstance(operand, Value):
            if operand._visit is not self:
                operand._visit.attempt()
                raise ValueError("the value belongs to another model")
            return operand._live
        if isinstance(operand, np.ndarray | np.generic):
            return self.attempt().constant(tensor_of(operand))
        if operand is not None:
            raise TypeError(f"expected a Value, a NumPy array or scalar, or None, not {type(operand).__name__}")
        return None


class _View(Generic[_Native]):
    """Two views of the same thing are equal."""

    def __init__(self, visit: _Visit, native: _Native) -> None:
        self._visit, self._native = visit, native

    @property
    def _live(self) -> _Native:
        self._visit.attempt()
        return self._native

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _View) and self._native is other._native

    def __hash__(self) -> int:
        return id(self._native)


class Value(_View[_native.Value]):
    """An input, an initializer or a node's output."""

    @property
    def name(self) -> str:
        return self._live.name()

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """None if it is not known, or is no type of number that NumPy has."""
        return DTYPES.get(self._live.element_type())

    @property
    def shape(self) -> tuple[int | str, ...] | None:
        """As inferred, with an expression such as "2*batch" for a dim that is no number. None without a rank."""
        return self._live.shape()

    @property
    def constant(self) -> NDArray[Any] | None:
        """The elements, read-only, if they are fixed and there is a `dtype`."""
        dtype = self.dtype
        data = None if dtype is None else self._live.data()
        return None if data is None else np.frombuffer(data[1], dtype).reshape(data[0])

    @property
    def producer(self) -> Node | None:
        """The node that computes it, if that is in the graph of the visited node."""
        node = self._visit.attempt().producer(self._native)
        return None if node is None else Node(self._visit, node)

    @property
    def use_count(self) -> int:
        """Being a graph's output counts as a use."""
        return self._live.use_count()


Operand: TypeAlias = Value | NDArray[Any] | np.generic | None


class Node(_View[_native.Node]):
    """A node of the model, for as long as one call of a pass lasts."""

    @property
    def name(self) -> str:
        return self._live.name()

    @property
    def op(self) -> str:
        """Like "Relu", or "com.acme::Gate" outside the default domain."""
        return self._live.op()

    @property
    def inputs(self) -> tuple[Value | None, ...]:
        """None stands for an omitted one."""
        return self._visit.wrap(self._live.inputs())

    @property
    def outputs(self) -> tuple[Value | None, ...]:
        return self._visit.wrap(self._live.outputs())

    @property
    def attributes(self) -> dict[str, Any]:
        """With the defaults. A tensor is a constant Value; graphs, types and sparse tensors are left out."""
        return {
            name: Value(self._visit, held) if isinstance(held, _native.Value) else held
            for name, held in self._live.attributes().items()
        }

    def make(self, op: str, /, *inputs: Operand, **attributes: Any) -> Value:
        """The result of a new node, which joins the graph only if the pass's answer needs it."""
        return self.make_many(op, 1, *inputs, **attributes)[0]

    def make_many(self, op: str, outputs: int, /, *inputs: Operand, **attributes: Any) -> tuple[Value, ...]:
        """Like `make`, for a node with so many outputs."""
        if outputs < 1:
            raise ValueError("a node needs at least one output")
        visit = self._visit
        domain, _, kind = op.rpartition("::")
        given = [(name, self._attribute(held)) for name, held in attributes.items()]
        results = visit.attempt().build(domain, kind, [visit.unwrap(each) for each in inputs], given, outputs)
        return tuple(Value(visit, result) for result in results)

    def _attribute(self, held: Any) -> object:
        if held is None:
            raise TypeError("an attribute cannot be None; leave it out")
        if isinstance(held, Value | np.ndarray):
            return self._visit.unwrap(held)
        plain = held.item() if isinstance(held, np.generic) else held
        return int(plain) if isinstance(plain, bool) else plain


NodePass: TypeAlias = Callable[[Node], Operand | Sequence[Operand]]


def visitor_for(function: NodePass) -> Callable[[_native.Attempt], bool]:
    def visit_node(attempt: _native.Attempt) -> bool:
        visit = _Visit(attempt)
        try:
            answer = function(Node(visit, attempt.node()))
            if answer is None:
                return False
            results = answer if isinstance(answer, Sequence) else [answer]
            return attempt.commit([visit.unwrap(result) for result in results])
        finally:
            visit.end()

    return visit_node

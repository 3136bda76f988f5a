"""The vector types, such as `float32x4`, for programs that go through them all."""

from typing import Any, NamedTuple

from lanewise import types
from lanewise.cuda import _vector, _vectors


class VectorType(NamedTuple):
    name: str
    base_type: types.Type
    num_elements: int
    user_facing_object: _vector.Vector[Any]


vector_types = {
    name: VectorType(name, getattr(types, name[:-2]), int(name[-1]), each)
    for name, each in vars(_vectors).items()
    if isinstance(each, _vector.Vector) and name == each.__name__
}

// How types relate.
#pragma once

#include "compiler/sema/type.h"

namespace graft::sema {

bool isNumber(const Type& type);
/// Whether it can be written as a constant: a number, bool or string, or a flat list of them.
bool isConstantData(const Type& type);
/// Whether `kind` occurs anywhere in `type`.
bool mentions(const Type& type, Type::Kind kind);
/// `type` with each `from` in it replaced.
Type replacing(Type type, Type::Kind from, Type::Kind to);

/// Whether the language converts silently. Some conversions are unknown for some values.
bool isConvertible(const Type& from, const Type& to);
/// The narrowest type that holds all the values of both.
std::optional<Type> commonType(const Type& a, const Type& b);

Type typeOf(const Literal& literal);
/// For messages: "an int", "a list [dim]".
std::string describe(const Type& type);

} // namespace graft::sema

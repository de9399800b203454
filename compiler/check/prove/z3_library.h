// Z3's C API, loaded on first use.
#pragma once

#include "graft/result.h"

#include <z3.h>

namespace graft::check::prove {

// clang-format off
#define GRAFT_Z3_FUNCTIONS(F)                                                                                \
  F(del_config) F(del_context) F(get_bool_value) F(get_numeral_decimal_string) F(mk_add) F(mk_and) F(mk_app) \
  F(mk_bool_sort) F(mk_config) F(mk_context) F(mk_div) F(mk_eq) F(mk_false) F(mk_func_decl) F(mk_int2real)   \
  F(mk_int_sort) F(mk_ite) F(mk_le) F(mk_mod) F(mk_mul) F(mk_not) F(mk_numeral) F(mk_params) F(mk_real2int)  \
  F(mk_real_sort) F(mk_simple_solver) F(mk_string_symbol) F(mk_true) F(model_dec_ref) F(model_eval)          \
  F(model_inc_ref) F(params_dec_ref) F(params_inc_ref) F(params_set_bool) F(params_set_uint)                 \
  F(solver_assert) F(solver_check) F(solver_dec_ref) F(solver_get_model) F(solver_get_statistics)            \
  F(solver_inc_ref) F(solver_pop) F(solver_push) F(solver_set_params) F(stats_dec_ref)                       \
  F(stats_get_double_value) F(stats_get_key) F(stats_get_uint_value) F(stats_inc_ref) F(stats_is_uint)       \
  F(stats_size)
// clang-format on

struct Z3 {
#define GRAFT_MEMBER(name) decltype(&Z3_##name) name = nullptr; // NOLINT(bugprone-macro-parentheses)
  GRAFT_Z3_FUNCTIONS(GRAFT_MEMBER)
#undef GRAFT_MEMBER
};

/// Loaded once and never unloaded.
const Result<Z3>& z3Library();

} // namespace graft::check::prove

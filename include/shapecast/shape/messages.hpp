// The words of compile errors. Each is a type that is only ever named, inside error<>.
#pragma once

#include <climits>

#include "shapecast/core/mistake.hpp"
#include "shapecast/shape/hana.hpp"

namespace shapecast {
namespace errors {

// clang-format off
// Parts of a message.
template <decltype(auto)...> struct extents;
template <class...> struct named_axes;
template <class, class> struct name_with_extent;
template <index_t> struct at_axis;
template <index_t, index_t> struct sizes_differ;
template <class, class> struct names_differ;
template <class> struct name_on_two_axes;
template <int, int> struct ranks_differ;
struct size_overflows;
template <int, char> struct at_character;

// Likely fixes.
template <index_t> struct try_keepdims_or_unsqueeze;
struct try_transpose;
struct try_align_to;
struct try_astype;
struct try_parentheses_for_extents;
struct try_a_static_rank_for_values;
struct try_full_or_nested_braces_for_values;

// Shapes.
template <class...> struct cannot_broadcast;
template <class...> struct cannot_broadcast_to;
template <class...> struct cannot_assign;
template <class...> struct expected_shape;
template <class...> struct exact_shapes_differ;
template <class> struct got;
template <class> struct into;
template <class> struct as;
template <class> struct item_needs_one_element;
template <int, class> struct wrong_number_of_indices;
template <class...> struct braces_do_not_fit;
template <class...> struct numbers_are_not_the_extents_of;

// Axes.
template <index_t, class> struct axis_out_of_range;
template <class, class> struct no_axis_named;
template <class...> struct axis_given_twice;
template <class...> struct name_already_in_use;
template <int, class> struct wrong_number_of_axes;
template <class, class> struct align_to_omits_axis;
template <int> struct rank_above_32;

// Views.
template <index_t, index_t, class> struct cannot_squeeze_axis_of_extent;
template <class...> struct cannot_reshape;
template <index_t, index_t, class> struct index_out_of_range_on_axis;
template <int, class> struct too_many_indices;
struct more_than_one_ellipsis;
struct slice_step_is_zero;
template <class...> struct malformed_slice;
struct expected_an_index_or_a_range;
struct expected_a_digit;
struct expected_a_closing_brace;
struct expected_a_comma;
struct an_ellipsis_is_three_dots;
struct number_is_too_large;
template <int, int> struct slice_values_expected_and_given;
struct a_mask_is_no_index_try_masked_select_or_masked_assign;
struct several_indices_are_no_slice_try_take;
struct a_slice_string_is_a_template_argument_of_slice;
template <index_t, index_t, class> struct window_does_not_fit_axis;
template <index_t, index_t> struct cannot_split_extent_evenly;
template <index_t> struct negative_argument;
template <int, class> struct needs_rank_at_least;
template <class...> struct cannot_join;
struct more_than_one_inferred_extent;
template <index_t, index_t, class> struct k_exceeds_extent;
template <int, class> struct needs_one_index_for_each_of_axes;
template <index_t> struct histogram_needs_a_bin_but_got;

// Reductions and products.
template <class> struct cannot_reduce_nothing_without_identity;
template <class...> struct cannot_sum_to;
struct axes_given_in_two_ways;
struct only_var_and_stddev_take_ddof;
template <int> struct needs_one_axis_or_all_but_got;
template <class...> struct cannot_multiply_matrices;
struct a_scalar_is_no_matrix;
template <class...> struct cannot_contract;
template <class...> struct cannot_attend;
template <index_t, index_t> struct heads_not_a_multiple_of_key_heads;
template <class> struct attention_needs_float_or_double;

// Habits from other libraries.
template <class> struct no_such_member;
struct try_the_function_of_this_name;
struct try_extent;
struct try_slice;
struct try_vector_norm;
struct try_min_or_max;
struct try_all_of_or_any_of;
struct try_assigning;
struct try_matmul_for_products_and_operators_for_the_rest;
struct a_reduction_takes_one_operand_try_maximum_or_minimum;
struct an_option_is_no_bool_try_keepdims;
struct all_is_a_slice_try_all_of;
struct where_takes_three_operands_try_nonzero;
struct an_axis_must_be_given;
struct a_seed_must_follow_the_shape;
struct swap_of_named_views_is_ambiguous_try_std_move_or_rebind;

// Linear algebra.
template <class> struct matrix_is_not_square;
template <class...> struct cannot_solve;
struct try_transpose_or_unsqueeze;
template <class...> struct matrix_needs_float_or_double;
template <class> struct cross_needs_last_extent_3;

// Gradients.
template <class> struct no_derivative_for;
struct scan_step_that_takes_no_expressions;
struct scan_step_captures_a_value_with_a_gradient;
template <class> struct loss_must_be_a_scalar;
template <class> struct loss_must_be_an_expression_but_is;
template <class> struct cannot_differentiate_elements_of;
template <class> struct parameter_must_be_a_tensor_or_a_tuple_array_vector_or_aggregate_of_them;
template <class> struct make_each_tensor_type_a_template_parameter_of;
struct gradients_must_be_nested_as_the_parameters_are;
struct fold_needs_a_function_of_the_state_and_an_element;
template <class> struct fold_step_must_give_an_expression_but_gives;
template <class...> struct fold_step_must_keep_the_shape;
struct evaluating_would_lose_the_gradient_try_let_or_stop_gradient;

// Element types and memory.
template <class...> struct operation_not_defined_for;
template <class...> struct function_cannot_take;
template <class...> struct cannot_write_elements_of;
template <class...> struct cannot_view_elements_of;
template <class...> struct silent_promotion_to_double;
template <class> struct indices_must_be_integers;
template <class> struct mask_must_be_bool;
struct lazy_expression_has_no_memory_try_eval;
struct a_container_is_no_tensor_try_view;
struct destination_is_read_only;
struct destination_is_a_lazy_expression_try_eval;
struct write_to_a_temporary_would_be_lost_try_masked_assign;
struct view_of_a_temporary_would_dangle;
struct view_assignment_is_ambiguous_use_assign_or_rebind;

// Devices.
struct host_and_device_operands_try_to_device_or_to_host;
struct host_cannot_read_device_elements_try_to_host;
template <class> struct not_available_on_the_device;
// clang-format on

}  // namespace errors

/// The word for a list of types. The constant hides it.
struct dyn;

namespace detail {

/// Words are incomplete types, which only a list of pointers can hold.
template <int I, class... Words>
using nth_words = std::remove_pointer_t<nth<static_cast<std::size_t>(I), Words*...>>;

// clang prints a long as "4L".
template <index_t N>
constexpr decltype(auto) plain_number() {
  if constexpr (N == dyn) {
    return (dyn);  // a reference, which compilers print by its name
  } else if constexpr (N >= INT_MIN && N <= INT_MAX) {
    return static_cast<int>(N);
  } else {
    return N;
  }
}
template <index_t... N>
using plain_numbers = extents<plain_number<N>()...>;

template <class S>
struct readable {
  using type = S;
};
template <index_t... N>
struct readable<dims<dim<N>...>> {
  using type = plain_numbers<N...>;
};

template <>
struct readable<dim<dyn>> : std::type_identity<struct dyn> {};
template <class Name>
struct readable<resized<Name, dyn>> : std::type_identity<name_with_extent<Name, struct dyn>> {};
template <class... Axes>
requires(dims<Axes...>::has_names &&
         !(std::is_same_v<typename readable<Axes>::type, Axes> && ...)) struct readable<dims<Axes...>>
    : std::type_identity<named_axes<typename readable<Axes>::type...>> {
};

/// A shape as an error shows it: plain numbers, unless it has names.
template <class S>
using show = typename readable<S>::type;

}  // namespace detail
}  // namespace shapecast

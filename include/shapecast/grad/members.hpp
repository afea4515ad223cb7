// The members of an aggregate. Boost.PFR finds them in the same way, but is not in the Boost of every supported system.
#pragma once

#include <tuple>

namespace shapecast::detail {

inline constexpr int most_members = 24;

template <int N>
struct member_count {};

// clang-format off
#define SHAPECAST_LIST_1(f) f(m1)
#define SHAPECAST_LIST_2(f) SHAPECAST_LIST_1(f), f(m2)
#define SHAPECAST_LIST_3(f) SHAPECAST_LIST_2(f), f(m3)
#define SHAPECAST_LIST_4(f) SHAPECAST_LIST_3(f), f(m4)
#define SHAPECAST_LIST_5(f) SHAPECAST_LIST_4(f), f(m5)
#define SHAPECAST_LIST_6(f) SHAPECAST_LIST_5(f), f(m6)
#define SHAPECAST_LIST_7(f) SHAPECAST_LIST_6(f), f(m7)
#define SHAPECAST_LIST_8(f) SHAPECAST_LIST_7(f), f(m8)
#define SHAPECAST_LIST_9(f) SHAPECAST_LIST_8(f), f(m9)
#define SHAPECAST_LIST_10(f) SHAPECAST_LIST_9(f), f(m10)
#define SHAPECAST_LIST_11(f) SHAPECAST_LIST_10(f), f(m11)
#define SHAPECAST_LIST_12(f) SHAPECAST_LIST_11(f), f(m12)
#define SHAPECAST_LIST_13(f) SHAPECAST_LIST_12(f), f(m13)
#define SHAPECAST_LIST_14(f) SHAPECAST_LIST_13(f), f(m14)
#define SHAPECAST_LIST_15(f) SHAPECAST_LIST_14(f), f(m15)
#define SHAPECAST_LIST_16(f) SHAPECAST_LIST_15(f), f(m16)
#define SHAPECAST_LIST_17(f) SHAPECAST_LIST_16(f), f(m17)
#define SHAPECAST_LIST_18(f) SHAPECAST_LIST_17(f), f(m18)
#define SHAPECAST_LIST_19(f) SHAPECAST_LIST_18(f), f(m19)
#define SHAPECAST_LIST_20(f) SHAPECAST_LIST_19(f), f(m20)
#define SHAPECAST_LIST_21(f) SHAPECAST_LIST_20(f), f(m21)
#define SHAPECAST_LIST_22(f) SHAPECAST_LIST_21(f), f(m22)
#define SHAPECAST_LIST_23(f) SHAPECAST_LIST_22(f), f(m23)
#define SHAPECAST_LIST_24(f) SHAPECAST_LIST_23(f), f(m24)
#define SHAPECAST_LIST_25(f) SHAPECAST_LIST_24(f), f(m25)
#define SHAPECAST_NAME(name) name
#define SHAPECAST_BRACES(name) {}
#define SHAPECAST_MEMBERS(N)                                                                   \
  template <class A>                                                                           \
  auto takes_initialisers(member_count<N>) -> decltype(A{SHAPECAST_LIST_##N(SHAPECAST_BRACES)}); \
  template <class A>                                                                           \
  auto tie_members(A& whole, member_count<N>) {                                                \
    auto& [SHAPECAST_LIST_##N(SHAPECAST_NAME)] = whole;                                        \
    return std::tie(SHAPECAST_LIST_##N(SHAPECAST_NAME));                                       \
  }
SHAPECAST_MEMBERS(1) SHAPECAST_MEMBERS(2) SHAPECAST_MEMBERS(3) SHAPECAST_MEMBERS(4) SHAPECAST_MEMBERS(5)
SHAPECAST_MEMBERS(6) SHAPECAST_MEMBERS(7) SHAPECAST_MEMBERS(8) SHAPECAST_MEMBERS(9) SHAPECAST_MEMBERS(10)
SHAPECAST_MEMBERS(11) SHAPECAST_MEMBERS(12) SHAPECAST_MEMBERS(13) SHAPECAST_MEMBERS(14) SHAPECAST_MEMBERS(15)
SHAPECAST_MEMBERS(16) SHAPECAST_MEMBERS(17) SHAPECAST_MEMBERS(18) SHAPECAST_MEMBERS(19) SHAPECAST_MEMBERS(20)
SHAPECAST_MEMBERS(21) SHAPECAST_MEMBERS(22) SHAPECAST_MEMBERS(23) SHAPECAST_MEMBERS(24) SHAPECAST_MEMBERS(25)
static_assert(most_members + 1 == 25);
#undef SHAPECAST_MEMBERS
#undef SHAPECAST_BRACES
#undef SHAPECAST_NAME
// clang-format on

template <class A>
struct any_base_of {
  template <class Base>
  requires(std::is_base_of_v<Base, A> && !std::is_same_v<Base, A>) operator Base() const;
};

/// 0 if there are too many, if one cannot be made from empty braces, or if A has a base.
template <class A, int N = most_members + 1>
constexpr int count_members() {
  if constexpr (N == 0) {
    return 0;
  } else if constexpr (!requires { takes_initialisers<A>(member_count<N>{}); }) {
    return count_members<A, N - 1>();
  } else {
    constexpr bool has_base = requires { A{any_base_of<A>{}}; };
    return N > most_members || has_base ? 0 : N;
  }
}

}  // namespace shapecast::detail

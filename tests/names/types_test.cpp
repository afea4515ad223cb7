// Names pass through every operation, and every axis can be given by name. The compiler checks all of this.
#include "names/names.hpp"

using namespace names;
using sc::dim;
using sc::dims;
using sc::dyn;
using sc::sized;

#define AXES_ARE(e, ...) STATIC_REQUIRE(std::is_same_v<sc::shape_of<decltype(e)>, dims<__VA_ARGS__>>)

namespace {

// Only their types are used.
[[maybe_unused]] sc::tensor<float, activations> x;
[[maybe_unused]] sc::tensor<float, dims<batch, feature>> context;
[[maybe_unused]] sc::tensor<float, dims<feature>> gain;
[[maybe_unused]] sc::tensor<float, sc::shape<dyn, dyn, 4>> plain;
[[maybe_unused]] sc::tensor<int, sc::shape<2>> picks;

template <class A, class B>
concept can_add = requires(const A& a, const B& b) {
  a + b;
};

}  // namespace

TEST_CASE("sized is the plain name at its declared extent") {
  STATIC_REQUIRE(std::is_same_v<sized<feature, 4>, feature>);
  STATIC_REQUIRE(std::is_same_v<sized<token, dyn>, token>);
  STATIC_REQUIRE(dims<sized<feature, 2>>::static_size == 2);
  STATIC_REQUIRE(!sc::valid_axes<feature, sized<feature, 2>>);
}

TEST_CASE("names pass through element-wise operations") {
  AXES_ARE(sc::exp(x) * gain + 1, batch, token, feature);
  AXES_ARE(plain + x, batch, token, feature);
  AXES_ARE(plain + gain, dim<dyn>, dim<dyn>, feature);
  AXES_ARE(sc::where(x > 0, gain, plain), batch, token, feature);
  AXES_ARE(sc::astype<int>(x), batch, token, feature);
  AXES_ARE(sc::map(std::plus<float>{}, x, gain), batch, token, feature);
  AXES_ARE(sc::masked_fill(x, gain > 0, 0), batch, token, feature);
  AXES_ARE(sc::tril(x), batch, token, feature);
  AXES_ARE(sc::eval(x + 1), batch, token, feature);
  AXES_ARE((context + sc::zeros<float>(sc::shape<8, 1>{})), sized<batch, 8>, feature);
  STATIC_REQUIRE(std::is_same_v<sc::shape_of<decltype(x + sc::tensor<float>())>, sc::any_shape>);
}

TEST_CASE("clashing names are refused even where the sizes agree") {
  STATIC_REQUIRE(!can_add<ints<batch, token, feature>, ints<batch, feature>>);
  STATIC_REQUIRE(!can_add<ints<batch, dim<1>>, ints<batch>>);
  STATIC_REQUIRE(can_add<ints<batch, dim<1>>, ints<token>>);
  STATIC_REQUIRE(!std::is_constructible_v<ints<batch>, ints<token>>);
  STATIC_REQUIRE(!std::is_assignable_v<ints<batch>&, ints<token>>);
  STATIC_REQUIRE(!std::is_convertible_v<ints<token>&, sc::tensor_view<int, dims<batch>>>);
  STATIC_REQUIRE(std::is_convertible_v<ints<dim<dyn>>&, sc::tensor_view<int, dims<batch>>>);
}

TEST_CASE("names pass through views") {
  AXES_ARE(sc::transpose(x), feature, token, batch);
  AXES_ARE((sc::permute<token, batch, feature>(x + 1)), token, batch, feature);
  AXES_ARE((sc::swapaxes<batch, feature>(x)), feature, token, batch);
  AXES_ARE((sc::moveaxis<batch, feature>(x)), token, feature, batch);
  AXES_ARE(sc::flip<token>(x), batch, token, feature);
  AXES_ARE(sc::unsqueeze<feature>(context), batch, dim<1>, feature);
  AXES_ARE(sc::squeeze<token>(x), batch, feature);
  AXES_ARE(sc::slice(x, 0, sc::range<0, 2>(), sc::range<0, 2>()), token, sized<feature, 2>);
  AXES_ARE(sc::slice<feature>(x, sc::range(0, 2)), batch, token, sized<feature, dyn>);
  AXES_ARE((sc::slice<feature, batch>(x, sc::range<1, 3>(), 0)), token, sized<feature, 2>);
  AXES_ARE((sc::split<feature, 2>(x)[0]), batch, token, sized<feature, 2>);
  AXES_ARE((sc::sliding_window<feature, 2>(context)), batch, sized<feature, 3>, dim<2>);
  AXES_ARE((sc::diagonal<batch, token>(x)), feature, dim<dyn>);
  AXES_ARE(sc::split<token>(x, 2)[0], batch, token, feature);
  AXES_ARE(sc::sliding_window<batch>(context, 2), batch, feature, dim<dyn>);
  AXES_ARE(sc::repeat<feature>(context, 2), batch, sized<feature, dyn>);
  AXES_ARE(sc::rows(x)[0], token, feature);
  AXES_ARE((sc::broadcast_to<sc::shape<3, 4>>(gain)), dim<3>, feature);
  AXES_ARE((sc::expand<3, -1>(gain)), dim<3>, feature);
  AXES_ARE(std::get<1>(sc::broadcast_arrays(x, gain)), batch, token, feature);
  AXES_ARE(sc::reshape(plain, x.shape()), batch, token, feature);
}

TEST_CASE("names pass through joins and gathers") {
  AXES_ARE((sc::tile<1, 2>(context)), batch, sized<feature, 8>);
  AXES_ARE((sc::repeat<feature, 2>(context)), batch, sized<feature, 8>);
  AXES_ARE(sc::concat<feature>(x, plain), batch, token, sized<feature, 8>);
  AXES_ARE(sc::concat<token>(x, x), batch, token, feature);
  AXES_ARE(sc::stack<feature>(context, context), batch, dim<2>, feature);
  AXES_ARE((sc::pad<feature, 1, 1>(context)), batch, sized<feature, 6>);
  AXES_ARE(sc::pad<batch>(context, 1, 1), batch, feature);
  AXES_ARE(sc::roll<token>(x, 1), batch, token, feature);
  AXES_ARE(sc::take<token>(x, picks), batch, sized<token, 2>, feature);
  AXES_ARE(sc::take<batch>(context, {1, 0, 1}), sized<batch, 3>, feature);
  AXES_ARE(sc::take<batch>(context, ints<key>()), key, feature);
  AXES_ARE(sc::take_along<feature>(x, sc::argsort<feature>(x)), batch, token, feature);
}

TEST_CASE("names pass through reductions") {
  AXES_ARE(sc::sum<token>(x), batch, feature);
  AXES_ARE((sc::max<feature, batch>(x)), token);
  AXES_ARE(sc::mean<token>(x, sc::keepdims), batch, sized<token, 1>, feature);
  AXES_ARE(x - sc::mean<feature>(x, sc::keepdims), batch, token, feature);
  AXES_ARE(sc::var<batch>(x, sc::ddof(1)), token, feature);
  AXES_ARE(sc::vector_norm<feature>(x), batch, token);
  AXES_ARE(sc::argmax<feature>(x), batch, token);
  AXES_ARE(sc::cumsum<token>(x), batch, token, feature);
  AXES_ARE(sc::sort<token>(x), batch, token, feature);
  AXES_ARE((sc::top_k<feature, 2>(x).values), batch, token, sized<feature, 2>);
  AXES_ARE(sc::sum_to(x, gain.shape()), feature);
  AXES_ARE(sc::top_k<feature>(x, 2, sc::smallest).indices, batch, token, sized<feature, dyn>);
  AXES_ARE(sc::top_k<token>(x, 2).indices, batch, token, feature);
  AXES_ARE(sc::cumprod<token>(x), batch, token, feature);
  AXES_ARE(sc::log_softmax<token>(x), batch, token, feature);
  AXES_ARE(sc::softmax<token>(x), batch, token, feature);
  AXES_ARE(sc::logsumexp<token>(x), batch, feature);
  AXES_ARE(sc::layer_norm(x, gain, gain), batch, token, feature);
  AXES_ARE(sc::cosine_similarity<feature>(x, gain), batch, token);
}

TEST_CASE("names can be set, changed and dropped") {
  AXES_ARE((sc::align_to<feature, token, batch>(context)), feature, sized<token, 1>, batch);
  AXES_ARE((sc::rename<token, key>(x)), batch, key, feature);
  AXES_ARE((sc::rename<feature, key>(context)), batch, sized<key, 4>);
  AXES_ARE(sc::unnamed(x), dim<dyn>, dim<dyn>, dim<4>);
  AXES_ARE(sc::expect<activations>(plain), batch, token, feature);
  AXES_ARE(sc::exact(x) - plain, batch, token, feature);
}

TEST_CASE("names take no space") {
  using numbers = sc::shape<dyn, dyn, 4>;
  STATIC_REQUIRE(sizeof(activations) == sizeof(numbers));
  STATIC_REQUIRE(std::is_empty_v<dims<feature>>);
  STATIC_REQUIRE(sizeof(x) == sizeof(plain));
  STATIC_REQUIRE(sizeof(x * x + 1) == sizeof(plain * plain + 1));
  STATIC_REQUIRE(sizeof(gain) == 4 * sizeof(float));
}

TEST_CASE("concepts describe shapes") {
  using X = decltype(x + 1);
  STATIC_REQUIRE(sc::shaped<X, activations>);
  STATIC_REQUIRE(sc::shaped<X, sc::shape<dyn, dyn, 4>>);
  STATIC_REQUIRE(sc::shaped<X, sc::any_shape>);
  STATIC_REQUIRE(!sc::shaped<X, sc::shape<2, dyn, 4>>);
  STATIC_REQUIRE(!sc::shaped<X, sc::shape<dyn, 4>>);
  STATIC_REQUIRE(!sc::shaped<decltype(plain), activations>);
  STATIC_REQUIRE(sc::maybe_shaped<decltype(plain), activations>);
  STATIC_REQUIRE(sc::maybe_shaped<sc::tensor<float>, activations>);
  STATIC_REQUIRE(!sc::maybe_shaped<X, dims<token, batch, feature>>);
  STATIC_REQUIRE(sc::has_axis<const X&, token>);
  STATIC_REQUIRE(!sc::has_axis<X, key>);
  STATIC_REQUIRE(!sc::has_axis<sc::tensor<float>, token>);
  STATIC_REQUIRE(!sc::has_axis<int, token>);
  STATIC_REQUIRE(sc::expression_of<X, float>);
  STATIC_REQUIRE(!sc::expression_of<X, double>);
  STATIC_REQUIRE(sc::axis_of<X, token> == 1);
  STATIC_REQUIRE(sc::extent_of<X, sc::axis_of<X, feature>> == 4);
  STATIC_REQUIRE(sc::extent_of<X, -2> == dyn);
}

TEST_CASE("extents deduce") {
  constexpr auto columns = []<sc::index_t B, sc::index_t D>(const sc::tensor<int, sc::shape<B, D>>&) { return D; };
  STATIC_REQUIRE(columns(sc::tensor<int, sc::shape<2, 3>>{}) == 3);
}

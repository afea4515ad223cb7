#include <shapecast/core.hpp>
#include <shapecast/io/npz.hpp>

#include "files.hpp"
#include "fuzz/exercise.hpp"
#include "peer.hpp"
#include "support/catch.hpp"

namespace sc = shapecast;
using namespace io_test;

namespace {

/// Where the fields of an entry lie in its local header. In the directory, they lie two bytes later.
enum class field : std::size_t { method = 8, checksum = 14, compressed_size = 18, size = 22 };

/// Changes a field of the first member in both places.
std::string with_field(std::string zip, field which, std::uint64_t value) {
  const std::string bytes = little_endian(value, which == field::method ? 2 : 4);
  const auto at = static_cast<std::size_t>(which);
  zip.replace(at, bytes.size(), bytes);
  return zip.replace(zip.find("PK\1\2") + at + 2, bytes.size(), bytes);
}

}  // namespace

TEST_CASE("a .npz file lists its arrays and gives them back") {
  const folder here;
  const std::string path = here / "x";
  const auto x = counting<float>({300, 400});
  std::vector<std::size_t> sizes;
  for (const sc::compression how : {sc::compression::stored, sc::compression::deflated}) {
    const auto columns = sc::view(x.data(), sc::any_shape{400, 300}, {1, 400});
    sc::save_npz(path, {{"x", x}, {"layer/größe", counting<std::int16_t>({})}, {"t", columns}, {"lazy", x + 1}}, how);
    sizes.push_back(contents(path).size());
    const sc::npz_file file(path);
    REQUIRE(file.arrays().size() == 4);
    const sc::array_info& second = file.arrays()[1];
    CHECK((second.name == "layer/größe" && second.type == sc::dtype::int16 && second.shape.rank() == 0));
    CHECK((file.contains("x") && !file.contains("x.npy") && file.info("t").shape == columns.shape()));
    CHECK(same(file.load<float>("lazy"), x + 1));
    CHECK(same(file.load<float>("t"), columns));
    CHECK(same(file.load<float>("x"), x));
    check_refused(path, "no array is named 'y'", [&] { file.load<float>("y"); });
    check_refused(path, "array 'x': cannot load float32 as int16", [&] { file.load<std::int16_t>("x"); });
    check_refused<sc::shape_error>(path, "array 'x': cannot load (300, 400) as (dyn, 2)",
                                   [&] { file.load<float, sc::shape<sc::dyn, 2>>("x"); });
  }
  CHECK(sizes[1] < sizes[0] / 2);
  sc::save_npz(path, {});
  CHECK(sc::npz_file(path).arrays().empty());
}

TEST_CASE("a bad .npz file is refused with its path and the cause") {
  const folder here;
  const auto x = counting<float>({10, 10});
  sc::save_npz(here / "x", {{"a", x}, {"b", x}});
  const std::string stored = contents(here / "x");
  sc::save_npz(here / "x", {{"a", x}, {"b", x}}, sc::compression::deflated);
  const std::string deflated = contents(here / "x");
  const auto edited = [&](std::size_t at, const std::string& bytes) {
    return std::string(stored).replace(at, bytes.size(), bytes);
  };
  std::string twice = stored;
  for (int k = 0; k < 2; ++k) twice.replace(twice.find("b.npy"), 1, "a");
  const std::pair<std::string, const char*> cases[] = {
      {"", "not a zip file"},
      {stored.substr(0, stored.size() - 30), "truncated"},
      {edited(300, "x"), "array 'a': bad checksum"},
      {with_field(deflated, field::checksum, 1), "array 'a': bad checksum"},
      {edited(stored.rfind("PK\1\2") + 42, little_endian(0, 4)), "overlapping"},
      {with_field(with_field(stored, field::size, 1000), field::compressed_size, 1000), "overlap"},
      {with_field(deflated, field::size, 4'000'000'000), "exceeds what the file can hold"},
      {with_field(deflated, field::size, 5000), "truncated"},
      {with_field(stored, field::method, 12), "neither stored nor deflated"},
      {edited(stored.find("(10, 10)"), "(99, 99)"), "array 'a': truncated: shape (99, 99)"},
      {edited(stored.find("'<f4'"), "'|O' "), "array 'a': cannot load an object array"},
      {twice, "twice"}};
  for (const auto& [bytes, cause] : cases) {
    const std::string path = here.put(bytes);
    check_refused(path, cause, [&] { sc::npz_file(path).load<float>("a"); });
  }
}

TEST_CASE("the checksum of a large array is verified before it is allocated") {
  const folder here;
  const std::int16_t seven = 7;
  sc::save_npz(here / "x", {{"a", sc::view(&seven, sc::any_shape{12 << 20}, {0})}}, sc::compression::deflated);
  const auto loaded = sc::npz_file(here / "x").load<float>("a");  // 48 MiB
  CHECK((loaded.at(0) == 7 && loaded.at(-1) == 7));

  const std::string path = here.put(with_field(contents(here / "x"), field::checksum, 1));
  const auto load = [&] { sc::npz_file(path).load<float>("a"); };
  check_refused(path, "bad checksum", load);
  CHECK(peak_growth_mib([&] { accepts(path, load); }) < 24);
}

TEST_CASE("a failed save_npz leaves the old file") {
  const auto x = counting<float>({100, 100});
  check_atomic([&](const std::string& path) { sc::save_npz(path, {{"x", x}}); });

  const folder here;
  const std::string path = here.put("old");
  check_refused(path, "occurs twice", [&] { sc::save_npz(path, {{"x", x}, {"x", x}}); });
  check_refused(path, "UTF-8", [&] { sc::save_npz(path, {{"\xff", x}}); });
  check_refused(path, "too long", [&] { sc::save_npz(path, {{std::string(70'000, 'x'), x}}); });
  check_refused(path, "no dtype for bfloat16", [&] { sc::save_npz(path, {{"x", counting<sc::bfloat16>({})}}); });
  auto resized = x;
  const std::vector<sc::named_array> throwing = {{"x", x}, {"y", resized}};
  resized = counting<float>({});
  CHECK_THROWS_AS(sc::save_npz(path, throwing), sc::shape_error);
  CHECK((contents(path) == "old" && here.count() == 1));
}

TEST_CASE("damaged .npz files are read or refused") {
  const folder here;
  const std::vector<sc::named_array> arrays = {{"a", counting<float>({2, 3})}, {"b", counting<std::int16_t>({})}};
  sc::save_npz(here / "stored", arrays);
  sc::save_npz(here / "deflated", arrays, sc::compression::deflated);
  check_mutations({contents(here / "stored"), contents(here / "deflated")}, 2000, exercise_archive<sc::npz_file>);
}

TEST_CASE("a member above 4 GiB is written and read", "[.][large]") {
  const folder here;
  const std::int16_t values[] = {1, 2};
  sc::save_npz(here / "x",
               {{"a", sc::view(values, sc::any_shape{2, (1 << 30) + 5}, {1, 0})}, {"b", counting<float>({2, 2})}});
  const sc::npz_file file(here / "x");
  CHECK(file.load<std::int16_t>("a").at(-1, -1) == 2);
  CHECK(file.load<float>("b")(1, 1) == 3);
}

TEST_CASE("copy the .npz files that Python wrote", "[.][peer]") {
  for (const std::string& path : peer_files(".npz")) {
    const std::vector<sc::named_array> arrays = load_all(sc::npz_file(path));
    sc::save_npz(path + ".stored", arrays);
    sc::save_npz(path + ".deflated", arrays, sc::compression::deflated);
  }
}

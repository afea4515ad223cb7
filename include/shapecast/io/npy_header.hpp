// The header of a .npy file: a magic string, a version, a length, and a Python dictionary.
#pragma once

#include "shapecast/io/read.hpp"
#include "shapecast/io/write.hpp"

namespace shapecast {

inline constexpr index_t max_npy_header_bytes = index_t{1} << 20;
/// How deep the brackets in a header may nest.
inline constexpr int max_npy_nesting = 32;

/// How to lay out a .npy file.
struct npy_options {
  bool fortran_order = false;
  std::endian byte_order = std::endian::little;
  int version = 1;  ///< of the header: 1, 2 or 3
};

namespace detail::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Takes a code such as "<f4", a letter of fixed width such as "d", or a sized name such as "float32".
inline void parse_descr(std::string_view descr, array_info& info) {
  info.stored_as = descr.substr(0, 64);  // or a small .npz file could make its listing huge
  const bool is_big = descr.starts_with('>');
  if (descr.find_first_of("<>=|") == 0) descr.remove_prefix(1);
  constexpr std::string_view letters = "?BHIQbhiqe fdgFDG";  // in the order of dtype
  info.type = find_dtype(&dtype_facts::npy, descr);
  if (info.type == dtype::other) info.type = find_dtype(&dtype_facts::name, descr);
  if (descr.size() == 1 && letters.find(descr) != letters.npos) info.type = static_cast<dtype>(letters.find(descr));
  if (facts_of(info.type).npy == nullptr) info.type = dtype::other;
  info.byte_order = is_big && facts_of(info.type).size > 1 ? std::endian::big : std::endian::little;
}

/// Reads the few Python literals that a header holds, as Python 2 or 3 wrote them.
class npy_parser {
 public:
  npy_parser(const std::string& place, std::string_view text) : place_(place), text_(text) {}

  array_info parse() {
    array_info info;
    bool has_descr = false;
    bool has_order = false;
    bool has_shape = false;
    int rank = 0;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !std::exchange(has_descr, true)) {
        descr(info);
      } else if (key == "fortran_order" && !std::exchange(has_order, true)) {
        info.fortran_order = take("True");
        if (!info.fortran_order && !take("False")) expected("True or False");
      } else if (key == "shape" && !std::exchange(has_shape, true)) {
        rank = shape(info);
      } else {
        fail_at(place_, "malformed header: the key ", excerpt{key}, " is unknown or repeated");
      }
      if (peek() != '}') expect(",");
    }
    peek();
    if (at_ != text_.size()) expected("the end");
    if (!has_descr || !has_order || !has_shape)
      fail_at(place_, "malformed header: it has no ", !has_descr ? "descr" : !has_order ? "fortran_order" : "shape");
    if (rank > max_rank) mark_rank_too_high(info);
    return info;
  }

 private:
  [[noreturn]] SHAPECAST_COLD void expected(const char* what) const {
    fail_at(place_, "malformed header: expected ", what, " at ", excerpt{text_.substr(at_, 20)});
  }

  /// Skips space. Gives 0 at the end.
  SHAPECAST_NOINLINE char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n\f", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }
  SHAPECAST_NOINLINE bool take(std::string_view word) {
    peek();
    const bool found = text_.substr(at_).starts_with(word);
    at_ += found ? word.size() : 0;
    return found;
  }
  void expect(const char* word) {
    if (!take(word)) expected(word);
  }

  /// Escapes stay as they are: no key or numeric dtype has one.
  std::string_view string() {
    take("u");
    const char quote = peek();
    if (quote != '\'' && quote != '"') expected("a string");
    std::size_t end = at_ + 1;
    while (end < text_.size() && text_[end] != quote) end += text_[end] == '\\' ? 2U : 1U;
    if (end >= text_.size()) expected("a string that ends");
    const std::size_t first = std::exchange(at_, end + 1) + 1;
    return text_.substr(first, end - first);
  }

  /// The fields of a structured type are skipped, so that it can still be listed.
  void descr(array_info& info) {
    if (peek() != '[' && peek() != '(') return parse_descr(string(), info);
    info.stored_as = "structured";
    int depth = 1;  // the dictionary
    do {
      const char next = peek();
      if (next == '\0') expected("a closing bracket");
      if (next == '\'' || next == '"') {
        string();
        continue;
      }
      ++at_;
      depth += next == '[' || next == '(' ? 1 : next == ']' || next == ')' ? -1 : 0;
      if (depth > max_npy_nesting) fail_at(place_, "the header's nesting is above the limit of ", max_npy_nesting);
    } while (depth > 1);
  }

  /// Returns the rank, which may be too high for the shape to hold.
  int shape(array_info& info) {
    index_t extents[max_rank] = {};
    int rank = 0;
    expect("(");
    for (; !take(")"); ++rank) {
      const index_t next = extent();
      if (rank < max_rank) extents[rank] = next;
      if (peek() != ')') expect(",");
    }
    if (rank <= max_rank) info.shape = any_shape(unchecked{}, extents, rank);
    return rank;
  }

  index_t extent() {
    if (peek() == '-') fail_at(place_, "the shape has a negative extent");
    const std::size_t first = at_;
    index_t value = 0;
    for (; at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9'; ++at_) {
      if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, text_[at_] - '0', &value))
        fail_at(place_, "an extent of the shape overflows");
    }
    if (at_ == first) expected("an extent");
    take("L");
    return value;
  }

  const std::string& place_;
  std::string_view text_;
  std::size_t at_ = 0;
};

/// Leaves `source` at the first element, having checked that its `size` bytes hold them all.
SHAPECAST_NOINLINE inline array_info read_npy_header(const std::string& place, byte_source& source, index_t size) {
  const auto take = [&](index_t count) {
    if (count > size) fail_at(place, "truncated: the header needs ", count - size, " more bytes");
    std::string bytes(static_cast<std::size_t>(count), '\0');
    source.read(bytes.data(), count);
    size -= count;
    return bytes;
  };
  const std::string magic = take(smaller(size, 6));
  if (!npy_magic.starts_with(magic))
    fail_at(place, "not a .npy file", magic.starts_with("PK") ? ", but a zip file: try npz_file" : "");
  const std::string version = take(2);
  const int major_version = static_cast<unsigned char>(version[0]);
  if (major_version < 1 || major_version > 3 || version[1] != 0)
    fail_at(place, "unknown .npy version ", major_version, ".", int{static_cast<unsigned char>(version[1])});
  const auto length = static_cast<index_t>(little_endian_value(take(major_version == 1 ? 2 : 4)));
  if (length > max_npy_header_bytes)
    fail_at(place, "a header of ", length, " bytes is above the limit of ", max_npy_header_bytes);
  const std::string text = take(length);
  array_info info = npy_parser(place, text).parse();
  const index_t needed = checked_bytes(place, info.shape, info.type);
  if (info.type != dtype::other && needed > size) {
    fail_at(place, "truncated: shape ", shape_text(shown(info.shape)), " of ", facts_of(info.type).name, " needs ",
            needed, " bytes, but ", size, " follow the header");
  }
  return info;
}

SHAPECAST_NOINLINE inline std::string make_npy_header(const std::string& place, const erased_array& array,
                                                      const npy_options& options) {
  const dtype_facts& facts = facts_of(array.type);
  if (facts.npy == nullptr) fail_at(place, "NumPy has no dtype for ", facts.name, ": convert it with astype");
  if (options.version < 1 || options.version > 3) fail_at(place, "unknown .npy version ", options.version);
  checked_bytes(place, array.shape, array.type);
  const char* order = facts.size == 1 ? "|" : options.byte_order == std::endian::big ? ">" : "<";
  message text;  // unlike a stream, it ignores the locale
  text << "{'descr': '" << order << facts.npy << "', 'fortran_order': " << (options.fortran_order ? "True" : "False")
       << ", 'shape': " << shape_text(shown(array.shape)) << ", }";
  const int length_bytes = options.version == 1 ? 2 : 4;
  text.repeat(" ", 63 - (8 + length_bytes + text.length()) % 64) << "\n";  // aligns the elements
  std::string header(npy_magic);
  append_little_endian(header, static_cast<std::uint64_t>(options.version), 2);
  append_little_endian(header, static_cast<std::uint64_t>(text.length()), length_bytes);
  return header += text.c_str();
}

}  // namespace detail::io
}  // namespace shapecast

#include "idx.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace examples {
namespace {

constexpr std::ptrdiff_t chunk = 1 << 16;

/// zlib passes a file that is not gzipped through as it is.
class input {
 public:
  explicit input(const std::filesystem::path& path) : name_(path.string()), file_(gzopen(name_.c_str(), "rb")) {
    if (file_ == nullptr) fail(std::string("cannot open: ") + std::strerror(errno));
  }
  input(const input&) = delete;
  input& operator=(const input&) = delete;
  ~input() { gzclose(file_); }

  [[noreturn]] void fail(const std::string& why) const { throw std::runtime_error(name_ + ": " + why); }

  /// Returns less than `count` only at the end of the file.
  std::ptrdiff_t read(std::uint8_t* to, std::ptrdiff_t count) {
    std::ptrdiff_t done = 0;
    while (done < count) {
      const int got = gzread(file_, to + done, static_cast<unsigned>(std::min(count - done, chunk)));
      int status = Z_OK;
      gzerror(file_, &status);
      if (status == Z_ERRNO) fail(std::string("cannot read: ") + std::strerror(errno));
      if (status == Z_BUF_ERROR) fail("truncated: the gzip stream ends early");
      if (status != Z_OK) fail("the gzip stream is corrupt");
      if (got <= 0) break;
      done += got;
    }
    return done;
  }

  /// Counts the bytes that are left, giving up once past `limit`, and comes back.
  std::ptrdiff_t remaining(std::ptrdiff_t limit) {
    const auto start = gztell(file_);
    std::vector<std::uint8_t> discarded(chunk);
    std::ptrdiff_t count = 0;
    for (std::ptrdiff_t got = chunk; got == chunk && count <= limit; count += got) got = read(discarded.data(), chunk);
    if (gzrewind(file_) != 0 || read(discarded.data(), start) != start) fail("cannot rewind: is it a regular file?");
    return count;
  }

 private:
  std::string name_;
  gzFile file_;
};

}  // namespace

idx_array read_idx(const std::filesystem::path& path, int rank) {
  input file(path);
  std::uint8_t word[4] = {};
  if (file.read(word, 4) != 4 || word[0] != 0 || word[1] != 0) file.fail("not an IDX file");
  if (word[2] != 0x08) file.fail("not an IDX file of unsigned bytes");
  if (word[3] != rank) file.fail("has rank " + std::to_string(word[3]) + ", not " + std::to_string(rank));

  idx_array result;
  std::ptrdiff_t size = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (file.read(word, 4) != 4) file.fail("truncated: the header ends early");
    std::int64_t extent = 0;
    for (const std::uint8_t byte : word) extent = extent * 256 + byte;
    if (size != 0 && extent > PTRDIFF_MAX / size) file.fail("the header's extents are too large");
    result.extents.push_back(extent);
    size *= extent;
  }

  // A gzipped file does not know its own length, so a first pass checks the header's claim before memory is spent.
  const std::ptrdiff_t found = file.remaining(size);
  const std::string promise = "the header promises " + std::to_string(size) + " bytes";
  if (found < size) file.fail("truncated: " + promise + ", but " + std::to_string(found) + " follow");
  if (found > size) file.fail(promise + ", but more follow");
  result.bytes.resize(static_cast<std::size_t>(size));
  if (file.read(result.bytes.data(), size) != size) file.fail("truncated while it was being read");
  return result;
}

}  // namespace examples

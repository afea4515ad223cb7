// Writing a file so that its path holds either the old contents or all of the new.
#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>

#include "shapecast/io/file.hpp"

namespace shapecast::detail::io {

/// A temporary file beside the target. `commit` renames it onto the target; otherwise it is removed.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& given) : path_(given.native()), target_(follow_links(given)) {
    struct stat status {};
    const bool replaces = ::stat(target_.c_str(), &status) == 0;
    if (!replaces && errno != ENOENT) fail_with_errno(path_, "cannot write");
    // A rename would replace a device or a read-only file without asking.
    if (replaces && !S_ISREG(status.st_mode)) fail_at(path_, "cannot write: not a regular file");
    if (replaces && ::faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0)
      fail_with_errno(path_, "cannot write");
    folder_ = target_.substr(0, target_.rfind('/') + 1);
    for (auto tag = std::chrono::steady_clock::now().time_since_epoch().count(); handle_.get() < 0; ++tag) {
      temporary_ = folder_ + ".shapecast-" + std::to_string(tag) + ".tmp";
      handle_.reset(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666));
      if (handle_.get() < 0 && errno != EEXIST) fail_with_errno(path_, "cannot write");
    }
    if (!replaces) ::fstat(handle_.get(), &status);
    mode_ = status.st_mode & 0777;
  }
  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file() {
    if (!committed_) ::unlink(temporary_.c_str());
  }

  /// For a library that writes by name, in place of `write`.
  const std::string& temporary() const { return temporary_; }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t done = ::write(handle_.get(), bytes.data(), bytes.substr(0, largest_transfer).size());
      if (done < 0 && errno != EINTR) fail_with_errno(path_, "cannot write");
      bytes.remove_prefix(static_cast<std::size_t>(larger(done, 0)));
    }
  }

  /// A full disk may show only when the data is flushed, so that comes before the rename.
  void commit() {
    const descriptor written(::open(temporary_.c_str(), O_RDONLY | O_CLOEXEC));
    if (written.get() < 0 || !handle_.reset()) fail_with_errno(path_, "cannot write");
    ::fchmod(written.get(), mode_);  // some file systems have no modes
    if (::fsync(written.get()) != 0 && errno != EINVAL) fail_with_errno(path_, "cannot write");
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno(path_, "cannot replace");
    committed_ = true;
    const descriptor folder(::open((folder_ + ".").c_str(), O_RDONLY | O_CLOEXEC));
    if (folder.get() >= 0) ::fsync(folder.get());
  }

 private:
  /// A link stays a link. A loop of them is left for `stat` to report.
  static std::string follow_links(std::filesystem::path path) {
    std::error_code not_a_link;
    for (int depth = 0; depth < 64; ++depth) {
      const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) break;
      path = path.parent_path() / next;
    }
    return path.native();
  }

  std::string path_;
  std::string target_;
  std::string folder_;  // empty, or with its final slash
  std::string temporary_;
  descriptor handle_;
  mode_t mode_ = 0;
  bool committed_ = false;
};

}  // namespace shapecast::detail::io

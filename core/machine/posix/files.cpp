#include "machine/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <tuple>

#include "machine/streams.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

namespace fs = std::filesystem;

bool write_all(const Descriptor& file, std::string_view content) {
  while (file && !content.empty()) {
    const ssize_t count = ::write(file.get(), content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    content.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return static_cast<bool>(file);
}

/// A finished, synced file beside its destination, removed unless it is moved there.
class Draft {
 public:
  Draft(const Path& destination, std::string_view content)
      : path_(destination.parent_path() / fmt::format(".hwlimits-{:08x}.tmp", std::random_device()())) {
    // Nameless until it is whole, where the file system can, so that even SIGKILL leaves no part behind.
    const Path folder = destination.has_parent_path() ? destination.parent_path() : ".";
    if (const Descriptor file(::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
        fill(file, destination, content) && ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file.get()).c_str(),
                                                     AT_FDCWD, name(), AT_SYMLINK_FOLLOW) == 0)
      return;
    const Descriptor file(::open(name(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!fill(file, destination, content)) {
      const int cause = errno;
      if (file) ::unlink(name());
      throw Error("cannot write {}: {}", destination.string(), error_text(cause));
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }
  const char* name() const { return path_.c_str(); }

 private:
  static bool fill(const Descriptor& file, const Path& destination, std::string_view content) {
    struct stat earlier {};
    if (file && ::stat(destination.c_str(), &earlier) == 0) {
      // Only root can give a file away, and others can still keep a group of their own.
      std::ignore = ::fchown(file.get(), static_cast<uid_t>(-1), earlier.st_gid);
      ::fchmod(file.get(), earlier.st_mode & 0777U);
      std::ignore = ::fchown(file.get(), earlier.st_uid, static_cast<gid_t>(-1));
    }
    return write_all(file, content) && ::fsync(file.get()) == 0;
  }

  Path path_;
};

}  // namespace

Descriptor::~Descriptor() {
  const int earlier_error = errno;
  if (number_ >= 0) ::close(number_);
  errno = earlier_error;
}

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

std::string last_error_text() { return error_text(errno); }

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path full_path(const Path& path) { return fs::weakly_canonical(fs::absolute(path)); }

void set_environment(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }
void unset_environment(const char* name) { ::unsetenv(name); }

std::optional<std::string> read_up_to(const Path& path, Bytes max_size) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  std::string text;
  std::array<char, 16384> chunk{};
  while (text.size() <= max_size) {
    const ssize_t count = ::read(file.get(), chunk.data(), chunk.size());
    if (count < 0) return {};
    if (count == 0) break;
    text.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return text;
}

void require_replaceable(const Path& path) {
  if (std::error_code error; fs::is_other(path, error))
    throw Error("cannot write {}: it is a disk or a socket", path.string());
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT)
    throw Error("cannot write {}: {}", path.string(), error_text(errno));
  Draft(link_target(path), "").name();
}

void replace_file(const Path& path, std::string_view content) {
  if (is_stream(path)) return write_stream(path, content);
  const Path target = link_target(path);
  if (::rename(Draft(target, content).name(), target.c_str()) != 0)
    throw Error("cannot write {}: {}", path.string(), error_text(errno));
}

Path create_new_file(const std::string& stem, const std::string& extension, std::string_view content) {
  const Draft draft(stem + extension, content);
  for (int attempt = 1;; ++attempt) {
    Path path = numbered_file(stem, extension, attempt);
    if (::link(draft.name(), path.c_str()) == 0) return path;
    // Without hard links, claim the name first; it is empty for an instant.
    if (errno != EEXIST && Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) &&
        ::rename(draft.name(), path.c_str()) == 0) {
      return path;
    }
    if (errno != EEXIST) throw Error("cannot write {}: {}", path.string(), error_text(errno));
  }
}

}  // namespace hwlimits

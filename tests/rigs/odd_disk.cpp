// Preloaded, it makes every folder claim the type in ODD_DISK_TYPE, and with ODD_DISK_DROPS loses small writes.
// With ODD_DISK_SPOILS each large write loses its last byte, and with ODD_DISK_FILLS it finds the disk full.
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

extern "C" {

int statfs(const char* file, struct statfs* buf) noexcept {
  const auto outcome = syscall(SYS_statfs, file, buf);
  if (const char* type = std::getenv("ODD_DISK_TYPE")) buf->f_type = std::strtol(type, nullptr, 0);
  return static_cast<int>(outcome);
}

ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  if (n == 4096 && std::getenv("ODD_DISK_DROPS") != nullptr) return static_cast<ssize_t>(n);
  const bool is_large = n >= 1U << 20U;
  if (is_large && std::getenv("ODD_DISK_FILLS") != nullptr) {
    errno = ENOSPC;
    return -1;
  }
  const ssize_t written = syscall(SYS_pwrite64, fd, buf, n, offset);
  if (is_large && std::getenv("ODD_DISK_SPOILS") != nullptr) {
    const char other = static_cast<char>(~static_cast<const char*>(buf)[n - 1]);
    syscall(SYS_pwrite64, fd, &other, 1, offset + n - 1);
  }
  return written;
}
}

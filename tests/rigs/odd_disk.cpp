// Preloaded, it makes every folder claim the type in ODD_DISK_TYPE, and with ODD_DISK_DROPS loses small writes.
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

extern "C" {

int statfs(const char* file, struct statfs* buf) noexcept {
  const auto outcome = syscall(SYS_statfs, file, buf);
  if (const char* type = std::getenv("ODD_DISK_TYPE")) buf->f_type = std::strtol(type, nullptr, 0);
  return static_cast<int>(outcome);
}

ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  if (n == 4096 && std::getenv("ODD_DISK_DROPS") != nullptr) return static_cast<ssize_t>(n);
  return syscall(SYS_pwrite64, fd, buf, n, offset);
}
}

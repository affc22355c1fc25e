#include "machine/quota.hpp"

#include <fcntl.h>
#include <sys/quota.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "machine/scratch.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Linux has had quotactl_fd since 5.14, with this number everywhere, and older headers lack it.
constexpr long quota_call = 443;

/// A limit of 0 is none. Passing the soft one would start the user's period of grace.
std::uint64_t left_of(std::uint64_t used, std::uint64_t soft, std::uint64_t hard) {
  const std::uint64_t limit = soft > 0 ? soft : hard;
  return limit == 0 ? UINT64_MAX : limit - std::min(limit, used);
}

Room kernel_quota(const Path& folder, int kind, unsigned id) {
  const Descriptor opened(open(folder.c_str(), O_PATH | O_CLOEXEC));
  dqblk quota{};
  if (syscall(quota_call, opened.get(), QCMD(static_cast<unsigned>(Q_GETQUOTA), kind), id, &quota) != 0) return {};
  return {left_of(quota.dqb_curspace, quota.dqb_bsoftlimit * KiB, quota.dqb_bhardlimit * KiB),
          left_of(quota.dqb_curinodes, quota.dqb_isoftlimit, quota.dqb_ihardlimit)};
}

Room lustre_quota(const Path& folder, const char* kind, unsigned id) {
  return room_in_lustre_quota(
      Child({"lfs", "quota", "-q", kind, std::to_string(id), full_path(folder).string()}).finish(20).output);
}

}  // namespace

Room room_in_lustre_quota(const std::string& printed) {
  // The folder, on a line of its own if it is long, then the use, both limits and the grace, in KiB and in files.
  std::string text;
  for (const auto& line : split(printed, '\n')) {
    if (line.find("is using default") == std::string::npos) text += " " + line;
  }
  const auto words = split(text, ' ');
  if (words.size() < 9) return {};
  const auto number = [&](std::size_t column) {
    return static_cast<std::uint64_t>(leading_integer(words[words.size() - 8 + column]).value_or(0));
  };
  return {left_of(number(0) * KiB, number(1) * KiB, number(2) * KiB), left_of(number(4), number(5), number(6))};
}

Room room_in(const Path& folder) {
  struct statvfs status {};
  if (statvfs(folder.c_str(), &status) != 0) throw Skip("cannot examine the folder: {}", last_error_text());
  // A file system without a table of inodes states none.
  Room room{status.f_bavail * status.f_frsize, status.f_files > 0 ? status.f_favail : UINT64_MAX};
  std::vector quotas{kernel_quota(folder, USRQUOTA, getuid()), kernel_quota(folder, GRPQUOTA, getgid())};
  if (FileSystem::at(folder).type == "lustre" && program_exists("lfs"))
    append(quotas, std::vector{lustre_quota(folder, "-u", getuid()), lustre_quota(folder, "-g", getgid())});
  for (const Room& quota : quotas) room = {std::min(room.bytes, quota.bytes), std::min(room.files, quota.files)};
  return room;
}

}  // namespace hwlimits

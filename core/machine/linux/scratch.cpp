#include "machine/scratch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string type_name(std::uint32_t magic) {
  // From statfs(2) and the file systems' own headers.
  static const std::map<std::uint32_t, const char*> names{
      {0xEF53, "ext4"},      {0x58465342, "xfs"},    {0x9123683E, "btrfs"},    {0xF2F52010, "f2fs"},
      {0x2FC12FC1, "zfs"},   {0x01021994, "tmpfs"},  {0x858458F6, "ramfs"},    {0x794C7630, "overlay"},
      {0x6969, "nfs"},       {0x0BD00BD0, "lustre"}, {0x47504653, "gpfs"},     {0x19830326, "beegfs"},
      {0x00C36400, "ceph"},  {0x65735546, "fuse"},   {0x01021997, "9p"},       {0xFF534D42, "cifs"},
      {0xFE534D42, "smb"},   {0x4D44, "fat"},        {0x2011BAB0, "exfat"},    {0xAAD7AAEA, "panfs"},
      {0x5346414F, "afs"},   {0x6B414653, "afs"},    {0xBEEFDEAD, "stornext"}, {0x01161970, "gfs2"},
      {0x7461636F, "ocfs2"}, {0x18031977, "wekafs"}, {0x20030528, "orangefs"}};
  return names.contains(magic) ? names.at(magic) : fmt::format("type {:#x}", magic);
}

bool is_ram_disk(const Path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) return false;
  std::error_code error;
  const std::string device =
      std::filesystem::canonical(fmt::format("/sys/dev/block/{}:{}", major(status.st_dev), minor(status.st_dev)),
                                 error)
          .filename();
  return device.starts_with("zram") || device.starts_with("ram");
}

}  // namespace

Descriptor open_nameless(const Path& folder) {
  // GPFS heeds O_DIRECT only in open(), and ignores it in fcntl().
  Descriptor file(open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_DIRECT | O_CLOEXEC, 0600));
  if (file) return file;
  std::string name = folder / ".hwlimits-scratch-XXXXXX";
  file = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!file)
    throw Skip("cannot create a file in the scratch folder: {}; name another with --dir", error_text(errno));
  // In a second call, because one that creates a file and then refuses the flag leaves the file behind.
  Descriptor direct(open(name.c_str(), O_RDWR | O_DIRECT | O_CLOEXEC));
  unlink(name.c_str());
  return direct ? std::move(direct) : std::move(file);
}

FileSystem FileSystem::at(const Path& folder) {
  struct statfs status {};
  if (statfs(folder.c_str(), &status) != 0) throw Skip("cannot examine the scratch folder: {}", error_text(errno));
  const std::string type =
      is_ram_disk(folder) ? "a RAM disk" : type_name(static_cast<std::uint32_t>(status.f_type));
  return {
      .type = type,
      .in_memory = type == "tmpfs" || type == "ramfs" || type == "a RAM disk",
      .always_caches = type == "zfs",
      .counts_reads = contains(split("ext4 xfs btrfs f2fs overlay", ' '), type),
      .on_network = contains(
          split("nfs lustre gpfs beegfs ceph 9p cifs smb fuse panfs afs stornext gfs2 ocfs2 wekafs orangefs", ' '),
          type),
      .writable = access(folder.c_str(), W_OK | X_OK) == 0,
      .free = status.f_bavail * static_cast<Bytes>(status.f_bsize)};
}

ScratchFile::ScratchFile(Descriptor file, Bytes size) : file_(std::move(file)) {
  if (fcntl(file_.get(), F_SETFL, O_DIRECT) != 0) {
    throw Skip(
        "this file system refuses direct I/O, so reads would measure its cache; name another folder with --dir");
  }
  // Writes that extend a file are serialised.
  if (fallocate(file_.get(), 0, 0, static_cast<off_t>(size)) != 0 &&
      (errno != EOPNOTSUPP || ftruncate(file_.get(), static_cast<off_t>(size)) != 0)) {
    throw Error("cannot make a scratch file of {}: {}", format_bytes(size), error_text(errno));
  }
}

ScratchFile::ScratchFile(const Path& file, bool writes)
    : file_(open(file.c_str(), (writes ? O_WRONLY | O_CREAT : O_RDONLY) | O_CLOEXEC, 0600)) {
  if (!file_) throw Error("cannot open a scratch file: {}", error_text(errno));
}

void ScratchFile::drop_from_cache() const { posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED); }

void ScratchFile::read(std::byte* into, Bytes size, Bytes offset) const {
  const ssize_t count = pread(file_.get(), into, size, static_cast<off_t>(offset));
  require_transferred(count < 0 ? -errno : count, size);
}

void ScratchFile::write(const std::byte* from, Bytes size, Bytes offset) const {
  const ssize_t count = pwrite(file_.get(), from, size, static_cast<off_t>(offset));
  require_transferred(count < 0 ? -errno : count, size);
}

void ScratchFile::sync() const { require_transferred(fdatasync(file_.get()) == 0 ? 0 : -errno, 0); }

std::optional<Bytes> bytes_read_from_devices() {
  return leading_integer(keyed_value(read_setting("/proc/self/io"), "read_bytes"));
}

}  // namespace hwlimits

#include "outputs/guard.hpp"

#include <array>
#include <iostream>

#include "machine/streams.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

std::string claim_key(const Path& path) {
  return is_stream(path) ? "" : case_folded(link_target(path).filename().string());
}

bool is_plain_file(const Path& path) {
  std::error_code error;
  return !is_stream(path) && std::filesystem::is_regular_file(path, error);
}

/// These cannot be made again from other files.
bool is_original(FileKind kind) {
  using enum FileKind;
  return contains(std::array{result, support_file, profile, spec, log}, kind);
}

bool may_have_names(const Path& file) {
  constexpr std::array endings{".json", ".html", ".htm", ".md", ".svg", ".png", ".pdf"};
  if (!contains(endings, lower_case(file.extension().string())) || !is_plain_file(file)) return false;
  const FileContent content = content_of(file);
  using enum FileKind;
  return contains(std::array{result, profile, page, figure}, content.kind) && !content.is_anonymized;
}

}  // namespace

OutputFile::OutputFile(Path path) : path_(std::move(path)) {
  if (!is_stream(path_)) claimed_ = stamp();
  if (is_plain_file(path_)) earlier_ = content_of(path_);
}

OutputFile::Stamp OutputFile::stamp() const {
  std::error_code error;
  return {std::filesystem::last_write_time(path_, error), std::filesystem::file_size(path_, error)};
}

void OutputFile::write(std::string_view content) {
  if (claimed_ && claimed_ != stamp() && is_plain_file(path_)) {
    const Path taken = path_;
    path_ = create_new_file(Path(taken).replace_extension().string(), taken.extension().string(), content);
    std::cerr << printable(
                     fmt::format("{} was written meanwhile by another program, so it stays, and this goes to {}",
                                 taken.string(), path_.string()))
              << '\n';
  } else {
    replace_file(path_, content);
  }
  claimed_.reset();
}

const char* OutputGuard::claimant_of(const Path& path) const {
  for (auto [claim, end] = claims_.equal_range(claim_key(path)); claim != end; ++claim) {
    if (are_one_output(path, claim->second.first)) return claim->second.second;
  }
  return nullptr;
}

void OutputGuard::keep(const char* flag, const Path& path) {
  if (const char* other = claimant_of(path))
    throw BadInput("{} and {} name the same file, {}; give each its own", other, flag, path.string());
  claims_.emplace(claim_key(path), std::pair(path, flag));
}

OutputFile OutputGuard::claim(const char* flag, const Path& path) {
  if (path.empty()) throw BadInput("{}: the file name is empty", flag);
  const auto is_it = [&](const Path& input) {
    std::error_code error;
    return std::filesystem::equivalent(input, path, error);
  };
  if (std::ranges::any_of(inputs_, is_it))
    throw BadInput("{} {}: that is the input itself; name another file", flag, path.string());
  require_writable(path, flag);
  keep(flag, path);
  return OutputFile(path);
}

OutputFile OutputGuard::named(const char* flag, const Path& path, FileKind kind) {
  OutputFile file = claim(flag, path);
  if (const FileKind earlier = file.earlier().kind; earlier != kind && is_original(earlier))
    throw BadInput("{0} {1}: that is {2}, which would be lost; give {0} a file of its own, or delete that one",
                   flag, path.string(), words_for(earlier));
  return file;
}

std::optional<OutputFile> OutputGuard::named(const char* flag, const std::optional<Path>& path, FileKind kind) {
  return path ? std::optional(named(flag, *path, kind)) : std::nullopt;
}

OutputFile OutputGuard::derived(const char* flag, const char* whole, const Path& path, FileKind kind,
                                bool was_part) {
  OutputFile file = claim(flag, path);
  if (is_plain_file(path) && (file.earlier().kind != kind || !was_part))
    throw BadInput(
        "{}: {} is not part of {} that hwlimits wrote, and would be overwritten; move it, or choose another name",
        flag, path.string(), whole);
  return file;
}

void OutputGuard::require_no_names_left(const char* flag, const Path& folder) const {
  std::vector<Path> files = list_folder(folder);
  for (const auto& entry : list_folder(folder)) append(files, list_folder(entry));
  std::vector<std::string> left;
  for (const auto& file : files) {
    if (claimant_of(file) == nullptr && may_have_names(file))
      left.push_back(file.lexically_relative(folder).string());
  }
  if (left.empty()) return;
  throw BadInput(
      "--anonymize: the folder {} would still hold {} with names: {}; move {} away, or give {} a new name",
      folder.string(), counted(left.size(), "file"), first_few(left, 3), left.size() > 1 ? "them" : "it", flag);
}

}  // namespace hwlimits

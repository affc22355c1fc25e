#include "outputs/result_file.hpp"

#include <algorithm>
#include <iostream>

#include "machine/streams.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string default_stem(const Result& result) {
  std::string name = result.name.substr(0, 64);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; },
      '_');
  std::string time = result.started;
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  return fmt::format("hwlimits-{}-{}", name, time);
}

}  // namespace

void ResultFile::save(const Result& result) {
  if (!chosen_ || !is_stream(chosen_->path())) write(result);
}

void ResultFile::finish(const Result& result) {
  write(result);
  if (!chosen_) return;
  if (error_.empty() && new_file_)
    std::cerr << "The run did not finish, so " << printable(chosen_->path().string())
              << " keeps its earlier result.\n";
  if (error_.empty()) return;
  ResultFile spare({}, folder_);
  spare.write(result);
  // Said at once, since after Ctrl-C no failure is printed.
  if (spare.error_.empty()) std::cerr << "The result is kept in " << printable(spare.saved_path().string()) << '\n';
}

void ResultFile::write(const Result& result) {
  try {
    if (!chosen_) {
      write_new_file(folder_ / default_stem(result), ".json", result);
    } else if (chosen_->earlier().is_finished && !result.complete) {
      // With this ending, neither a folder's readers nor *.json take it for another machine.
      write_new_file(chosen_->path(), ".unfinished", result);
    } else {
      chosen_->write(to_json(result));
      if (std::error_code error; new_file_) std::filesystem::remove(*new_file_, error);
      new_file_.reset();
    }
    error_.clear();
  } catch (const Error& error) {
    error_ = error.what();
  }
}

void ResultFile::write_new_file(const Path& stem, const char* extension, const Result& result) {
  if (new_file_) return replace_file(*new_file_, to_json(result));
  new_file_ = create_new_file(stem.string(), extension, to_json(result));
}

Path ResultFile::saved_path() const {
  if (!error_.empty() || !(new_file_ || chosen_)) throw Error("{}", error_);
  return new_file_ ? *new_file_ : chosen_->path();
}

}  // namespace hwlimits

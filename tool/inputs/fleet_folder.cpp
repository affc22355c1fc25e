#include "inputs/fleet_folder.hpp"

#include <array>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "inputs/user_files.hpp"
#include "result/result_json.hpp"

namespace hwlimits {

std::vector<Path> FleetFolder::result_files() const {
  std::error_code error;
  if (!std::filesystem::is_directory(root, error))
    throw BadInput("{} is not a folder; name one that holds results", root.string());
  std::vector<Path> files;
  const auto take = [&](const Path& file) {
    // Hidden files are drafts, or another system's notes on the real ones. A FIFO would be waited for without end.
    if (lower_case(file.extension().string()) == ".json" && !file.filename().string().starts_with('.') &&
        !std::filesystem::is_other(file, error))
      files.push_back(file);
  };
  for (const auto& entry : list_folder(root)) {
    if (!std::filesystem::is_directory(entry, error)) {
      take(entry);
    } else if (!entry.filename().string().starts_with('.')) {
      for (const auto& inner : list_folder(entry)) take(inner);
    }
  }
  return files;
}

std::vector<Path> FleetFolder::machine_files() const {
  auto files = result_files();
  std::erase_if(files, [&](const Path& file) {
    return contains(std::array{again(), links(), jobs()}, file.parent_path());
  });
  return files;
}

std::vector<Path> with_folders_opened(const std::vector<Path>& inputs) {
  std::vector<Path> files;
  for (const auto& input : inputs) {
    const auto some = has_folder(input) ? FleetFolder{input}.machine_files() : std::vector{input};
    if (some.empty()) throw BadInput("{} holds no result; put one *.json there for each machine", input.string());
    append(files, some);
  }
  return files;
}

std::vector<Path> files_behind(const Path& input) {
  return has_folder(input) ? FleetFolder{input}.result_files() : std::vector{input};
}

Fleet FleetFolder::load(const Vocabulary& installed, const std::function<void(Result&)>& prepare) const {
  Fleet fleet;
  fleet.vocabulary = installed;
  fleet.keeps_all_pairs = keeps_all_pairs;
  add_to(fleet, result_files(), prepare);
  return fleet;
}

void FleetFolder::add_to(Fleet& fleet, const std::vector<Path>& files,
                         const std::function<void(Result&)>& prepare) const {
  std::mutex guard;
  std::atomic<std::size_t> next = 0;
  const auto read_files = [&] {
    for (std::size_t i = 0; (i = next++) < files.size();) {
      try {
        Result result = load_result(files[i]);
        const bool is_repeat = files[i].parent_path() == again();
        const std::lock_guard lock(guard);
        const std::string name = result.name;
        if (prepare) prepare(result);
        fleet.add(std::move(result), files[i].lexically_relative(root).string(), is_repeat, name);
      } catch (const OtherKind&) {
        const std::lock_guard lock(guard);
        fleet.ignored.push_back(files[i].string() + ", which is not a result.");
      } catch (const BadInput& error) {
        const std::lock_guard lock(guard);
        const std::string message = error.what();
        fleet.damaged.push_back(
            message.find(files[i].string()) == std::string::npos ? files[i].string() + ": " + message : message);
      }
    }
  };
  std::vector<std::future<void>> readers(std::clamp(std::thread::hardware_concurrency(), 1U, 4U));
  for (auto& reader : readers) reader = std::async(std::launch::async, read_files);
  for (auto& reader : readers) reader.get();
  std::sort(fleet.ignored.begin(), fleet.ignored.end());
  fleet.finish();
}

Fleet load_earlier_fleet(const Path& folder, const Path& judged, const Vocabulary& installed,
                         const std::function<void(Result&)>& prepare) {
  if (std::error_code error; std::filesystem::equivalent(folder, judged, error))
    throw BadInput("--baseline {}: that is the folder being judged; name an earlier one", folder.string());
  Fleet fleet = FleetFolder{folder}.load(installed, prepare);
  if (fleet.nodes.empty())
    throw BadInput(
        "--baseline {} holds no node's result{}", folder.string(),
        fleet.damaged.empty() ? "; name a folder that `hwlimits slurm` filled" : ": " + fleet.damaged.front());
  return fleet;
}

}  // namespace hwlimits

#include "inputs/capture.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "inputs/user_files.hpp"
#include "judge/facts.hpp"
#include "machine/inventory.hpp"
#include "privacy/anonymize.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// These come from calls, or from files whose paths name the user and the job.
constexpr FactId answered_facts[] = {"cpu.architecture", "cpu.quota", "ram.cgroup_limit", "os.name",
                                     "os.kernel",        "os.glibc",  "os.page_size",     "os.memory_lock_limit",
                                     "pcie.acs_bridges"};

/// Three of the files also hold serial numbers or addresses that nothing reads.
std::string lines_that_are_read(const Path& file, const std::string& text) {
  static const std::map<std::string, Pattern> wanted{
      {"+dmi:id", Pattern(R"(E:MEMORY_DEVICE_\d+_(PRESENT|SIZE|(BANK_)?LOCATOR|TYPE|FORM_FACTOR|DATA_WIDTH|)"
                          R"((CONFIGURED_)?SPEED_MTS|NON_VOLATILE_SIZE)=.*)")},
      {"cpuinfo", Pattern(R"((?i)(?!serial).*)")},
      {"uevent", Pattern("PCI_SLOT_NAME=.*")}};
  const auto pattern = wanted.find(file.filename().string());
  if (pattern == wanted.end()) return text;
  std::string kept;
  for (const auto line : lines_of(text)) {
    if (pattern->second.matches(line)) kept.append(line).push_back('\n');
  }
  return kept;
}

std::string without_host_details(const std::string& xml) {
  static const Pattern detail(
      R"re(\s*<info name="(?!(CPU\w+|CoreType|LinuxCapacity|Frequency\w+|Inclusive|Backend)")[^>]*>)re");
  return detail.replace(xml, "");
}

class SystemCopy {
 public:
  /// `stand_ins` are for the names of folders.
  SystemCopy(Path folder, std::map<std::string, std::string> stand_ins)
      : folder_(std::move(folder)), stand_ins_(std::move(stand_ins)) {}

  /// The links come first, so that what was read through one lands behind it.
  void write(const SystemReads& reads) {
    for (const auto& [link, target] : reads.links) {
      const auto from = place_of(link);
      const auto to = place_of(target);
      if (!from || !to || from == to) continue;
      make_folder(*to);
      make_folder(from->parent_path());
      if (!std::filesystem::exists(*from))
        std::filesystem::create_directory_symlink(std::filesystem::relative(*to, from->parent_path()), *from);
    }
    for (const auto& folder : reads.folders) {
      if (const auto place = place_of(folder)) make_folder(*place);
    }
    for (const auto& [file, text] : reads.settings) {
      if (const auto place = place_of(file)) replace_file(*place, lines_that_are_read(file, text));
    }
  }

 private:
  /// Nothing for a path that is not to be kept.
  std::optional<Path> place_of(const Path& path) {
    static const Pattern kept("(sys(?!/fs/cgroup)|proc(?!/self)|run)(/.*)?");
    static const Pattern hardware_address("(?i)([0-9a-f]{2}[:_-]?){5}[0-9a-f]{2}");
    const Path root = system_path("/");
    Path within = path.lexically_relative(root);
    if (!kept.matches(within.string())) within = path.lexically_relative(behind_links(root));
    if (!kept.matches(within.string())) return {};
    Path place = folder_;
    for (const auto& part : within) {
      // A mouse's battery is named after its Bluetooth address.
      const std::string name = part.string();
      if (hardware_address.occurs_in(name))
        stand_ins_.try_emplace(name, fmt::format("device{}", stand_ins_.size()));
      place /= stand_ins_.contains(name) ? stand_ins_.at(name) : name;
    }
    return place;
  }

  Path folder_;
  std::map<std::string, std::string> stand_ins_;
};

/// The two results have their facts in one order.
std::map<std::string, std::string> stand_ins_of_adapters(const Result& named, const Result& renamed) {
  const auto device_of = [](const Fact& fact) { return fact.on.name().substr(0, fact.on.name().find(':')); };
  std::map<std::string, std::string> stand_ins;
  for (std::size_t i = 0; i < named.facts.size(); ++i) {
    if (named.facts[i].on != renamed.facts.at(i).on)
      stand_ins[device_of(named.facts[i])] = device_of(renamed.facts[i]);
  }
  return stand_ins;
}

/// A capture comes from a stranger, and must not make hwlimits read or wait for anything else.
void require_only_own_files(const Path& folder) {
  const Path root = behind_links(folder);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    const Path target = behind_links(entry.path());
    const bool is_within =
        std::mismatch(root.begin(), root.end(), target.begin(), target.end()).first == root.end();
    if (!is_within || !(entry.is_directory() || entry.is_regular_file()))
      throw BadInput("--replay: {} is no plain file of the capture; pack it with tar, which keeps its links",
                     entry.path().string());
  }
}

}  // namespace

Result capture_machine(const Path& folder, Result inventory, const std::function<std::vector<Fact>()>& ask_cards) {
  if (std::error_code error;
      std::filesystem::exists(folder, error) && !(has_folder(folder) && list_folder(folder).empty()))
    throw BadInput("--capture: {} is in use; name a new or an empty folder", folder.string());
  make_folder(folder);
  Topology topology;
  const SystemReads reads = reads_during([&] {
    topology = Topology::detect();
    inventory.facts = host_facts(topology);
  });
  const std::size_t of_host = inventory.facts.size();
  append(inventory.facts, ask_cards());

  Anonymizer anonymizer;
  anonymizer.learn(inventory);
  anonymizer.number_names("machine");
  Result answers = anonymizer.renamed(inventory);
  // Windows answers calls for everything.
  if (!is_from_windows(inventory)) {
    SystemCopy(folder / "system", stand_ins_of_adapters(inventory, answers)).write(reads);
    const auto is_from_files = [](const Fact& fact) { return !contains(std::span(answered_facts), fact.id); };
    const auto cards = answers.facts.begin() + static_cast<std::ptrdiff_t>(of_host);
    answers.facts.erase(std::remove_if(answers.facts.begin(), cards, is_from_files), cards);
  }
  answers.complete = true;
  answers.tool.command = {"hwlimits", "info", "--capture"};
  replace_file(folder / "topology.xml", without_host_details(xml_of(topology)));
  replace_file(folder / "answers.json", to_json(answers));
  return inventory;
}

Result replay_machine(const Path& folder) {
  for (const char* file : {"answers.json", "topology.xml"}) {
    if (std::error_code error; !std::filesystem::exists(folder / file, error))
      throw BadInput("--replay: {} has no {}; name a folder that `hwlimits info --capture` made", folder.string(),
                     file);
  }
  require_only_own_files(folder);
  Result inventory = load_result(folder / "answers.json");
  if (is_from_windows(inventory)) return inventory;
  if (!has_folder(folder / "system")) throw BadInput("--replay: {} has lost its folder system/", folder.string());

  set_environment("HWLIMITS_SYSTEM_ROOT", behind_links(folder / "system").string());
  set_environment("HWLOC_XMLFILE", (folder / "topology.xml").string());
  for (const char* variable : {"HWLOC_SYNTHETIC", "HWLOC_THISSYSTEM", "HWLOC_FSROOT", "HWLOC_COMPONENTS"})
    unset_environment(variable);
  const Topology topology = Topology::detect();
  // hwloc reads this machine where it cannot read the file.
  if (topology.is_this_machine)
    throw BadInput("--replay: hwloc cannot read {}", (folder / "topology.xml").string());
  Result replayed = inventory;
  replayed.facts = host_facts(topology);
  if (is_from_windows(replayed))
    throw BadInput("--replay: {} is of a Linux machine, so replay it on Linux", folder.string());
  std::erase_if(replayed.facts, [&](const Fact& fact) {
    return contains(std::span(answered_facts), fact.id) && inventory.fact(fact.id) == nullptr;
  });
  for (const auto& fact : inventory.facts) replayed.set(fact);
  return replayed;
}

}  // namespace hwlimits

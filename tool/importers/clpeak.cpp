// clpeak's text, and the XML and JSON that it can write.
#include <pugixml.hpp>

#include "importers/clpeak_figures.hpp"
#include "importers/formats.hpp"
#include "importers/json_log.hpp"

namespace hwlimits {
namespace {

/// "Device: NAME", or since version 2 "Device 0: NAME".
bool is_clpeak_line(const Log& log, std::size_t at, std::string_view key) {
  const std::string_view line = log.line(at);
  if (!line.starts_with(key) || !contains(line, ':')) return false;
  const std::string number = trim(line.substr(key.size(), line.find(':') - key.size()));
  return number.empty() || is_integer(number);
}

/// "Global memory bandwidth (GBPS)" gives the test and the unit. Since version 3 the unit is on each row.
std::pair<std::string, std::string> clpeak_heading(std::string_view line) {
  const std::size_t bracket = line.rfind(" (");
  if (!line.ends_with(')') || bracket == std::string_view::npos) return {std::string(line), ""};
  const std::string symbol(line.substr(bracket + 2, line.size() - bracket - 3));
  if (!is_clpeak_unit(symbol)) return {std::string(line), ""};
  return {std::string(line.substr(0, bracket)), symbol};
}

Mark mark_clpeak(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  if (line.starts_with("<clpeak")) return Mark::title;
  const auto is_device = [&](std::size_t index) { return is_clpeak_line(log, index, "Device"); };
  const bool is_platform = is_clpeak_line(log, at, "Platform") && is_device(at + 1);
  const bool is_backend =
      line.starts_with("Backend: ") && (is_device(at + 1) || is_clpeak_line(log, at + 1, "Platform"));
  const bool is_lone_device = is_device(at) && log.line(at + 1).starts_with("Driver version");
  const bool is_test = line == "Global memory bandwidth (GBPS)" || line.ends_with("-precision compute (GFLOPS)");
  return is_platform || is_backend || is_lone_device || is_test ? Mark::section : Mark::none;
}

class ClpeakText {
 public:
  ClpeakText(const Log& run, LogContents& contents) : run_(run), contents_(contents) {}

  void read() {
    const std::size_t before = contents_.readings.size();
    for (std::size_t at = 0; at < run_.size(); ++at) {
      const std::string_view line = run_.line(at);
      if (line.starts_with("Backend: ")) {
        start_backend(slug(run_.after(at, ":")));
      } else if (is_clpeak_line(run_, at, "Platform")) {
        start_platform(run_.after(at, ":"));
      } else if (is_clpeak_line(run_, at, "Device")) {
        start_device(at);
      } else if (line.starts_with("Driver version")) {
        device_.driver = run_.after(at, ":");
      } else if (run_.has(at, " : ")) {
        contents_.read_row([&] { read_row(at); });
      } else if (!run_.has(at, ": ")) {
        note_heading(at);
      }
    }
    finish_device();
    add_clpeak_devices(finished_, contents_);
    if (contents_.readings.size() == before) run_.cut_off(run_.size(), "clpeak has finished no test");
  }

 private:
  void finish_device() {
    if (!device_.figures.empty()) finished_.push_back(device_);
    device_.figures.clear();
    test_.clear();
    symbol_.clear();
  }

  void start_backend(const std::string& backend) {
    finish_device();
    device_ = {backend};
    platforms_.clear();
    devices_ = 0;
  }

  void start_platform(const std::string& platform) {
    finish_device();
    // A platform that comes again starts another run of clpeak.
    if (platforms_.contains(platform)) start_backend(device_.backend);
    platforms_.insert(platform);
    device_.platform = platform;
  }

  /// OpenCL numbers each platform's devices from zero, and hwlimits numbers them through.
  void start_device(std::size_t at) {
    finish_device();
    const auto printed = leading_integer(run_.after(at, "Device"));
    device_.index = printed && platforms_.size() <= 1 ? *printed : devices_;
    devices_ = device_.index + 1;
    device_.name = run_.after(at, ":");
    device_.driver.clear();
  }

  /// A driver's message between two rows is no heading: it has no unit, and neither has the next row.
  void note_heading(std::size_t at) {
    const auto [test, symbol] = clpeak_heading(run_.line(at));
    const auto next = split(run_.after(at + 1, " : "), ' ');
    const bool next_has_unit = next.size() == 2 && is_clpeak_unit(next[1]);
    if (!symbol.empty() || next_has_unit || run_.line(at).ends_with(')'))
      std::tie(test_, symbol_) = std::pair(test, symbol);
  }

  void read_row(std::size_t at) {
    const std::string_view line = run_.line(at);
    const std::string name(line.substr(0, line.find(" : ")));
    const auto cells = split(run_.after(at, " : "), ' ');
    const bool is_last = name == "Kernel launch latency";
    if (is_last) std::tie(test_, symbol_) = std::pair(name, "");
    // Mapping a buffer may move nothing, and Windows prints the infinite rate as 1.#J.
    const bool has_no_figure =
        mentions(cells[0], "inf|1.#") || mentions(lower_case(line), "unsupported|skipped|zero-copy");
    if (test_.empty() || has_no_figure || (symbol_.empty() && cells.size() != 2)) return;
    const bool has_own_unit = cells.size() == 2 && is_clpeak_unit(cells[1]);
    if (!has_own_unit && symbol_.empty()) return;
    const double value = run_.decimal(at, cells[0], run_.stops_within(at) && !has_own_unit ? 2 : 0);
    device_.add(test_, is_last ? "" : name, has_own_unit ? cells[1] : symbol_, value);
    if (is_last) test_.clear();
  }

  const Log& run_;
  LogContents& contents_;
  ClpeakDevice device_;
  std::vector<ClpeakDevice> finished_;
  std::set<std::string> platforms_;
  std::int64_t devices_ = 0;
  std::string test_;
  std::string symbol_;
};

/// Version 1 names each element after its test or row, and later ones have "test" and "metric" elements.
void read_clpeak_test(const pugi::xml_node& test, ClpeakDevice& device) {
  const auto name_of = [](const pugi::xml_node& node) { return node.attribute("name").as_string(node.name()); };
  const auto add = [&](const pugi::xml_node& node, const char* row) {
    const char* symbol = node.attribute("unit").as_string(test.attribute("unit").value());
    device.add(name_of(test), row, symbol, number_of(trim(node.child_value())).value_or(0));
  };
  add(test, "");
  for (const auto& row : test.children()) {
    if (row.type() == pugi::node_element) add(row, name_of(row));
  }
}

void read_clpeak_xml(const Log& run, LogContents& contents) {
  const auto end = run.find("</clpeak>");
  if (!end) run.cut_off(run.size(), "clpeak's XML has no end");
  std::string text;
  for (std::size_t at = 0; at <= *end; ++at) text.append(run.line(at)) += '\n';
  pugi::xml_document document;
  if (const auto parsed = document.load_string(text.c_str()); !parsed)
    run.failed_test(
        std::count(text.begin(), text.begin() + std::min<std::ptrdiff_t>(parsed.offset, std::ssize(text)), '\n'),
        "garbled: not valid XML");
  std::map<std::string, std::int64_t> counts;
  std::vector<ClpeakDevice> devices;
  const auto read_device = [&](const pugi::xml_node& node, ClpeakDevice device) {
    device.index = counts[device.backend]++;
    for (const auto& child : node.children()) {
      if (child.name() != std::string_view("category")) read_clpeak_test(child, device);
      for (const auto& test : child.children("test")) read_clpeak_test(test, device);
    }
    devices.push_back(device);
  };
  const pugi::xml_node root = document.child("clpeak");
  for (const auto& node : root.children("run")) {
    const auto text_of = [&](const char* key) { return node.attribute(key).value(); };
    read_device(node, {slug(text_of("backend")), text_of("platform"), text_of("device"), text_of("driver")});
  }
  for (const auto& platform : root.children("platform")) {
    for (const auto& node : platform.children("device"))
      read_device(node,
                  {slug(platform.attribute("backend").as_string("OpenCL")), platform.attribute("name").value(),
                   node.attribute("name").value(), node.attribute("driver_version").value()});
  }
  add_clpeak_devices(devices, contents);
}

void read_clpeak(const Log& run, LogContents& contents) {
  if (run.line(0).starts_with("<clpeak")) return read_clpeak_xml(run, contents);
  ClpeakText(run, contents).read();
}

}  // namespace

const TextFormat clpeak_format{mark_clpeak, read_clpeak};

void read_clpeak_json(const JsonDocument& document, LogContents& contents) {
  std::map<std::string, std::int64_t> counts;
  std::vector<ClpeakDevice> devices;
  for (const auto& entry : document.root.at("devices")) {
    ClpeakDevice device{slug(entry.value("backend", "")), entry.value("platform", ""), entry.value("name", ""),
                        entry.value("driver", "")};
    device.index = counts[device.backend]++;
    if (device.backend != "opencl") device.index = entry.value("device_index", device.index);
    if (entry.contains("type")) device.is_cpu = entry.at("type") == "cpu";
    for (const auto& test : entry.value("tests", Json::array())) {
      document.read_part("test", contents, [&] {
        for (const auto& row : test.at("metrics")) {
          if (!row.contains("value")) continue;
          device.add(test.at("id").get<std::string>(), row.at("id").get<std::string>(),
                     row.value("unit", test.value("unit", "")), number_at(row, "value"));
        }
      });
    }
    devices.push_back(device);
  }
  add_clpeak_devices(devices, contents);
}

}  // namespace hwlimits

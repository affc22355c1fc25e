#include "importers/fio_options.hpp"

#include <array>
#include <cmath>

#include "importers/log.hpp"
#include "support/text.hpp"

namespace hwlimits {

FioOptions::FioOptions(const Json& root, const Json& job)
    : global_(root.value("global options", Json::object())),
      all_(global_),
      own_(job.value("job options", Json::object())),
      are_listed_(root.contains("global options") || job.contains("job options")) {
  all_.update(own_);
}

FioOptions FioOptions::of_whole_group() const {
  FioOptions shared = *this;
  for (const auto& option : own_.items()) shared.all_.erase(option.key());
  shared.are_listed_ = false;
  return shared;
}

std::string FioOptions::text(const char* names) const {
  for (const Json* options : {&own_, &all_}) {
    for (const auto& name : split(names, '|')) {
      if (!options->contains(name) || !all_.contains(name)) continue;
      const Json& value = options->at(name);
      return lower_case(value.is_string() ? value.get<std::string>() : dump(value));
    }
  }
  return "";
}

std::optional<std::int64_t> FioOptions::count(const char* name) const {
  return is_integer(text(name)) ? leading_integer(text(name)) : std::nullopt;
}

bool FioOptions::is_on(const char* names) const {
  const auto list = split(names, '|');
  return std::any_of(list.begin(), list.end(), [&](const std::string& name) {
    return all_.contains(name) && !contains(std::array{"0", "none"}, text(name.c_str()));
  });
}

std::optional<double> FioOptions::block() const {
  if (is_on("bsrange|blocksize_range|bssplit")) return 0;
  auto sizes = split(text("bs|blocksize"), ',');
  if (sizes.empty()) return {};
  sort_and_dedupe(sizes);
  const std::string& size = sizes.front();
  if (sizes.size() > 1 || mentions(size, "-|:|x|*")) return 0;
  // Unless kb_base is 1000, fio has the prefixes the wrong way round: k is 1,024 and ki is 1,000.
  const double kilo = contains(size, 'i') == (text("kb_base") == "1000") ? 1024 : 1000;
  const auto prefix = size.find_first_of("kmg");
  const double power =
      prefix == std::string::npos ? 0 : 1 + static_cast<double>(std::string("kmg").find(size[prefix]));
  return first_number(size).value_or(0) * std::pow(kilo, power);
}

bool FioOptions::is_synchronous() const {
  return contains(std::array{"sync", "psync", "vsync", "pvsync", "pvsync2", "mmap", "splice"}, text("ioengine"));
}

bool FioOptions::is_direct() const {
  // The two options set one switch, so the last one counts.
  bool direct = false;
  for (const Json* options : {&global_, &own_}) {
    for (const auto& option : options->items()) {
      const bool is_off = option.value() == "0" || option.value() == 0;
      if (option.key() == "direct" && all_.contains("direct")) direct = !is_off;
      if (option.key() == "buffered" && all_.contains("buffered")) direct = is_off;
    }
  }
  return direct;
}

bool FioOptions::loads_one_disk() const {
  const std::string engine = text("ioengine");
  const std::string target = text("filename") + text("directory");
  const bool reaches_disk = (engine.empty() || mentions(engine, "sync|aio|io_uring")) &&
                            !mentions(target, "/dev/null|/dev/zero|/dev/shm|/dev/ram|/dev/zram");
  const bool is_held_back = is_on("rate|rate_iops|thinktime|fsync|fdatasync|sync|latency_target");
  // Colons part several files, but for an escaped one and a drive's.
  const bool has_several_targets = replaced(target, "\\:", "").find(':', 2) != std::string::npos;
  return reaches_disk && is_direct() && !is_held_back && !has_several_targets;
}

bool FioOptions::has_plain_offsets() const {
  const auto shares = split(text("percentage_random"), ',');
  const bool is_mixed = std::ranges::any_of(shares, [](const std::string& share) { return share != "100"; });
  const bool is_skewed = !contains(std::array{"", "random"}, text("random_distribution"));
  return !is_on("read_iolog|zoneskip") && !(text("rw|readwrite").starts_with("rand") && (is_mixed || is_skewed));
}

}  // namespace hwlimits

// What a comparison covers, and what it divides the rates by.
#pragma once

#include "judge/vocabulary.hpp"

namespace hwlimits {

enum class Per { machine, core, price };

struct Basis {
  /// A smaller change counts as none. Without it, each metric's description has its own.
  std::optional<double> threshold{};
  /// Whole names, or empty for all.
  std::vector<std::string> metrics{};
  Per per = Per::machine;
  /// One for each machine, or none.
  std::vector<double> prices{};
  /// Such as "$"; empty where the prices are bare numbers.
  std::string currency{};

  bool covers(const std::string& id) const;
  /// What that machine's figure is multiplied by. Nothing for one that more cores or machines would not add to.
  /// Throws BadInput where the result does not tell its cores.
  std::optional<double> factor_for(const Metric& metric, const MetricSpec& spec, const Result& result,
                                   std::size_t machine) const;
  /// Such as "per core".
  std::string divisor() const;
  std::string price_of(std::size_t machine) const;

  /// Each is typed as "1500", "$1500", "0.35/h" or "NAME=1500". Throws BadInput unless each machine gets one.
  void set_prices(const std::vector<std::string>& typed, const std::vector<std::string>& names);
};

/// Gives the metrics that these names, or starts of names, stand for. Throws BadInput for an unknown one.
std::vector<std::string> metrics_named(const std::vector<std::string>& wishes, const Vocabulary& vocabulary);

}  // namespace hwlimits

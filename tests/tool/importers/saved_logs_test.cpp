// Every sample log, as people save, join and damage it.
#include <gtest/gtest.h>

#include <random>

#include "importers/import.hpp"
#include "machine/files.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using ImportedFigures = std::map<std::string, double>;

Result import_one_log(const std::string& text) {
  static const Vocabulary vocabulary;
  Result result;
  import_logs({{"log", text}}, vocabulary, result);
  return result;
}

ImportedFigures figures_in_log(const std::string& text) {
  ImportedFigures figures;
  for (const auto& metric : import_one_log(text).metrics)
    figures[metric.id + " " + metric.on.text()] = metric.figure.value;
  return figures;
}

std::vector<LogFile> sample_logs() {
  std::vector<LogFile> logs;
  for (const auto& file : list_folder(Path(HWLIMITS_RESULTS).parent_path() / "tests/fixtures/logs")) {
    if (!file.filename().string().starts_with("ncu"))
      logs.push_back({file.filename().string(), read_user_file(file, MiB)});
  }
  return logs;
}

TEST(SavedLogs, ReadTheSameHoweverTheyWereSaved) {
  const std::string chatter =
      "Loading module gcc/12\n1 more process has sent help message\n{\"level\": \"info\"}\n";
  for (const auto& [name, text] : sample_logs()) {
    const ImportedFigures clean = figures_in_log(text);
    const std::map<std::string, std::string> variants{{"CRLF", replaced(text, "\n", "\r\n")},
                                                      {"CR", replaced(text, "\n", "\r")},
                                                      {"CRCRLF", replaced(text, "\n", "\r\r\n")},
                                                      {"double spacing", replaced(text, "\n", "\n\n")},
                                                      {"indented", "    " + replaced(text, "\n", "  \n    ")},
                                                      {"tabs as spaces", replaced(text, "\t", "    ")},
                                                      {"spaces as tabs", replaced(text, "    ", "\t")},
                                                      {"no-break spaces", replaced(text, "  ", " \u00A0")},
                                                      {"no last line end", trim(text)},
                                                      {"chatter", join({chatter, text, chatter}, "")},
                                                      {"twice", join({text, text}, "\n")}};
    for (const auto& [how, variant] : variants) EXPECT_EQ(figures_in_log(variant), clean) << name << ", " << how;
  }
}

TEST(SavedLogs, LaunchersLabelsDoNoHarm) {
  for (const auto& [name, text] : sample_logs()) {
    if (name == "latency-table.csv") continue;
    for (const std::string label : {" 0: ", "[1,0]<stdout>:", "2024-05-01T12:00:00.123Z ", "\x1b[0m"}) {
      const std::string labelled = replaced("\n" + text, "\n", "\n" + label);
      EXPECT_EQ(figures_in_log(labelled), figures_in_log(text)) << name << label;
    }
  }
}

TEST(SavedLogs, NoToolsRunSpoilsTheNext) {
  auto logs = sample_logs();
  std::erase_if(logs, [](const LogFile& log) { return log.source == "latency-table.csv"; });
  std::mt19937 random(1);
  for (int round = 0; round < 3; ++round) {
    std::shuffle(logs.begin(), logs.end(), random);
    for (std::size_t i = 1; i < logs.size(); ++i) {
      const auto& [first, second] = std::tie(logs[i - 1], logs[i]);
      if (first.source.substr(0, 3) == second.source.substr(0, 3)) continue;
      Result apart;
      import_logs({first, second}, Vocabulary(), apart);
      EXPECT_EQ(import_one_log(first.text + second.text).metrics, apart.metrics)
          << first.source << " " << second.source;
    }
  }
}

TEST(SavedLogs, DamageGivesAResultThatOpensOrARefusalWithItsLine) {
  std::mt19937 random(2);
  const std::vector<std::string> scraps{"", "\n", " ", "0", "9e29", "-", ":", "nan", "{", "\"", "#"};
  for (const auto& [name, text] : sample_logs()) {
    for (int round = 0; round < 30; ++round) {
      std::string damaged = text;
      const std::size_t at = random() % text.size();
      damaged.replace(at, round % 3 == 0 ? text.size() : random() % 12, scraps[random() % scraps.size()]);
      Result result;
      try {
        result = import_one_log(damaged);
      } catch (const BadInput& error) {
        EXPECT_TRUE(std::string_view(error.what()).starts_with("log:")) << name << ": " << error.what();
        continue;
      }
      EXPECT_EQ(parse_result(to_json(result), "saved").metrics.size(), result.metrics.size()) << name << " " << at;
    }
  }
}

}  // namespace
}  // namespace hwlimits

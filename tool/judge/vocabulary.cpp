#include "judge/vocabulary.hpp"

#include "judge/fact_terms.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

Vocabulary::Vocabulary() {
  for (const auto& term : fact_terms()) put(term);
}

void Vocabulary::put(const Term& term) {
  if (terms_.insert_or_assign(term.spec.id, term).second) order_.push_back(term.spec.id);
  meanings_.insert(term.spec.meaning.begin(), term.spec.meaning.end());
}

void Vocabulary::add(const std::string& benchmark, const std::vector<MetricSpec>& metrics) {
  for (const auto& spec : metrics) put({TermKind::metric, spec, benchmark});
}

void Vocabulary::add(const Result& result) {
  for (const auto& spec : result.descriptions) {
    if (!terms_.contains(spec.id)) put({TermKind::metric, spec});
  }
  for (const auto& metric : result.metrics) {
    if (terms_.contains(metric.id)) continue;
    MetricSpec spec{metric.id, metric.unit, metric.better, metric.label};
    spec.meaning.assign(meanings_.begin(), meanings_.end());
    if (is_gpu_place(metric.on)) spec.subject = Subject::each_gpu;
    put({TermKind::metric, spec});
  }
}

const MetricSpec& Vocabulary::spec_of(const std::string& id) const {
  static const MetricSpec blank{};
  const Term* term = find(id);
  return term != nullptr ? term->spec : blank;
}

std::vector<std::string> Vocabulary::spec_headlines() const {
  const auto part_of = [](const std::string& id) { return id.substr(0, id.find('.')); };
  std::vector<std::string> ids;
  std::vector<std::string> parts;
  for (const auto& id : order_) {
    const Term& term = terms_.at(id);
    if (term.spec.headline != Headline::in_specs) continue;
    ids.push_back(id);
    if (term.kind == TermKind::metric) parts.push_back(part_of(id));
  }
  const auto rank = [&](const std::string& id) { return std::find(parts.begin(), parts.end(), part_of(id)); };
  std::stable_sort(ids.begin(), ids.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return ids;
}

const Term* Vocabulary::find(const std::string& id) const {
  const auto found = terms_.find(id);
  return found == terms_.end() ? nullptr : &found->second;
}

const Term& Vocabulary::at(const std::string& id) const {
  if (const Term* term = find(id)) return *term;
  std::vector<std::string> names;
  std::vector<std::string> longer;
  for (const auto& term : terms_) {
    names.push_back(term.first);
    if (term.first.starts_with(id + ".")) longer.push_back(term.first);
  }
  const std::string hint =
      longer.empty() ? suggestion(id.substr(0, 100), names) : "; choose one of " + first_few(longer, 6);
  throw BadInput(R"(unknown metric "{}"{})", id, hint.empty() ? "; `hwlimits list` names them all" : hint);
}

}  // namespace hwlimits

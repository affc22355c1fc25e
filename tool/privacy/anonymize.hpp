#pragma once

#include "judge/profile/profile.hpp"
#include "judge/rules/rules.hpp"
#include "privacy/secrets.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// Removes what could say whose machine it was: names, paths, serial numbers and addresses. The hardware's
/// description stays. No verdict may change by it, so a result is first renamed, which costs the rules nothing that
/// they read, and then judged. Only then do the result and the verdict's words lose the rest.
class Anonymizer {
 public:
  /// Call it for every result first, because one may mention another's name.
  void learn(const Result& result);
  /// An imported figure keeps this id, which is known to whoever gets the result.
  void keep_id(const std::string& id) { kept_ids_.insert(id); }
  /// Names become `stem` and a number, in their natural order. Call it once, after learn().
  void number_names(const std::string& stem);

  /// Gives machines, switches and adapters their stand-ins, and scrubs the messages, which a verdict may quote.
  Result renamed(Result result) const;
  /// Takes the facts and conditions of a renamed result that identify it.
  Result stripped(Result result) const;
  /// This is for our own sentences on renamed results, which keep their stand-ins and the paths that they advise.
  std::string without_names(const std::string& sentence) const;
  Health without_names(Health health) const;
  /// It is for another program's words.
  std::string scrub(const std::string& text) const { return secrets_.scrub(text); }

 private:
  void add_machine(const std::string& name);
  void learn_from_place(const Place& on);
  void learn_from_command(const Result& result);
  Place place_for(const Place& on) const;
  std::string with_adapter_numbered(const std::string& transport) const;
  void scrub(Value& value) const;
  void scrub(Fields& fields) const;
  void scrub(Fact& fact) const;
  std::string id_for(const std::string& id) const;
  void rename(Fields& fields) const;
  void rename(Fact& fact) const;

  /// Names, with what stands for each: of machines, of Slurm's switches and kinds of node, and of network adapters
  /// with unusual names.
  std::map<std::string, std::string> names_;
  std::map<std::string, std::string> switches_;
  std::map<std::string, std::string> kinds_;
  std::map<std::string, std::string> adapters_;
  /// The same for what users named in other tools: fio's jobs and Google Benchmark's cases.
  std::map<std::string, std::string> jobs_;
  std::map<std::string, std::string> cases_;
  std::set<std::string> kept_ids_;
  Secrets secrets_;
};

/// Gives the result, anonymised, with the spec and its verdict. It is still a result, so every command reads it.
Result support_file(const Spec& spec, const Result& result, const std::vector<Place>& devices);
/// Leaves out the program's folder and arguments, and the names of the machine and the threads.
profiling::Profile for_support(profiling::Profile profile);
/// Leaves out the names of the program, its functions and its source files too.
profiling::Profile anonymized(profiling::Profile profile);

}  // namespace hwlimits

// The readers of JSON, which read_json() finds in a log and hands on.
#pragma once

#include "importers/reading.hpp"
#include "result/json.hpp"

namespace hwlimits {

/// Throws BadInput unless it is a finite number, not below zero.
double number_at(const Json& json, const char* key);

using JsonReader = void(const Json& root, LogContents& contents);
JsonReader read_fio, read_nvbandwidth, read_google_benchmark;

}  // namespace hwlimits

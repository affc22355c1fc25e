// A stand-in for libnvidia-ml.so.1. It has NVIDIA's own declarations, so a wrong number or layout in hwlimits
// shows.
//
// HWLIMITS_FAKE_NVML names a folder with one file for each card, named by its PCI address. Each line is KEY=VALUE,
// in NVML's units, and the file is read again at every call. A missing key is "not supported". A number may be
// written
//   5         always 5
//   0,0,5     one after the other, call by call in each process, and then the last for ever
//   5+20/s    5 when the process first calls, and growing by 20 a second
// tests/rigs/fake_nvml.py writes these files, and lists the keys.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

struct nvmlDevice_st {  // NOLINT(readability-identifier-naming): nvml.h names it.
  std::filesystem::path file;
  std::map<std::string, std::size_t> calls;

  /// On Windows a file's name has underscores for the colons.
  std::string address() const {
    std::string name = file.filename().string();
    std::replace(name.begin(), name.end(), '_', ':');
    return name;
  }
};

namespace {

std::vector<nvmlDevice_st>& cards() {
  static std::vector<nvmlDevice_st> all;
  return all;
}

double seconds_since_start() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::optional<std::string> setting(nvmlDevice_t card, const std::string& key) {
  std::ifstream file(card->file);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key + "=")) return line.substr(key.size() + 1);
  }
  return {};
}

std::vector<std::string> pieces(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> all;
  for (std::string piece; std::getline(stream, piece, ',');) all.push_back(piece);
  return all;
}

std::optional<unsigned long long> number(nvmlDevice_t card, const std::string& key) {
  const auto text = setting(card, key);
  if (!text) return {};
  static std::mutex counting;
  const std::scoped_lock lock(counting);
  const auto turns = pieces(*text);
  const std::string& turn = turns.at(std::min(card->calls[key]++, turns.size() - 1));
  const auto plus = turn.find('+');
  const double growth = plus == std::string::npos ? 0 : std::stod(turn.substr(plus + 1)) * seconds_since_start();
  return std::stoull(turn, nullptr, 0) + static_cast<unsigned long long>(growth);
}

bool is_lost(nvmlDevice_t card) { return number(card, "lost").value_or(0) != 0; }

template <class Value>
nvmlReturn_t answer(nvmlDevice_t card, const std::string& key, Value* into) {
  if (is_lost(card)) return NVML_ERROR_GPU_IS_LOST;
  const auto value = number(card, key);
  if (!value) return NVML_ERROR_NOT_SUPPORTED;
  *into = static_cast<Value>(*value);
  return NVML_SUCCESS;
}

nvmlReturn_t answer_text(nvmlDevice_t card, const std::string& key, char* into, unsigned length) {
  if (is_lost(card)) return NVML_ERROR_GPU_IS_LOST;
  const auto text = setting(card, key);
  if (!text) return NVML_ERROR_NOT_SUPPORTED;
  if (text->size() >= length) return NVML_ERROR_INSUFFICIENT_SIZE;
  into[text->copy(into, length)] = '\0';
  return NVML_SUCCESS;
}

/// The first link has all the errors.
nvmlReturn_t answer_of_link(nvmlDevice_t card, const std::string& key, unsigned link, unsigned long long* into) {
  if (link == 0) return answer(card, key, into);
  *into = 0;
  return setting(card, key) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

std::string clock_key(nvmlClockType_t type) {
  if (type == NVML_CLOCK_SM) return "clock";
  return type == NVML_CLOCK_MEM ? "memory_clock" : "other_clock";
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvmlReturn_t nvmlInit_v2() {
  const char* folder = std::getenv("HWLIMITS_FAKE_NVML");
  if (folder == nullptr) return NVML_ERROR_DRIVER_NOT_LOADED;
  seconds_since_start();
  for (const auto& entry : std::filesystem::directory_iterator(folder)) cards().push_back({entry.path(), {}});
  std::ranges::sort(cards(), {}, &nvmlDevice_st::file);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
  return cards().empty() ? NVML_ERROR_UNKNOWN : answer_text(cards().data(), "driver", version, length);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(cards().size());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* card) {
  *card = &cards().at(index);
  return is_lost(*card) ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* card) {
  for (unsigned index = 0; index < cards().size(); ++index) {
    if (cards()[index].address() == address) return nvmlDeviceGetHandleByIndex_v2(index, card);
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t card, nvmlPciInfo_t* place) {
  *place = {};
  std::istringstream address(card->address());
  char colon = 0;
  address >> std::hex >> place->domain >> colon >> place->bus >> colon >> place->device;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t card, char* name, unsigned length) {
  return answer_text(card, "name", name, length);
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t card, char* version, unsigned length) {
  return answer_text(card, "vbios", version, length);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t card, nvmlClockType_t type, unsigned* megahertz) {
  return answer(card, clock_key(type), megahertz);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t card, nvmlClockType_t type, unsigned* megahertz) {
  return answer(card, "max_" + clock_key(type), megahertz);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t card, unsigned long long* reasons) {
  return answer(card, "reasons", reasons);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t card, unsigned long long* reasons) {
  return answer(card, "old_driver_reasons", reasons);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t card, nvmlTemperatureSensors_t sensor, unsigned* celsius) {
  return answer(card, sensor == NVML_TEMPERATURE_GPU ? "temperature" : "other", celsius);
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t card, nvmlTemperatureThresholds_t kind,
                                               unsigned* celsius) {
  return answer(card, kind == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN ? "slowdown_temperature" : "other", celsius);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t card, unsigned* milliwatts) {
  return answer(card, "power", milliwatts);
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t card, unsigned* milliwatts) {
  return answer(card, "power_limit", milliwatts);
}

nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t card, unsigned* milliwatts) {
  return answer(card, "default_power_limit", milliwatts);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t card, nvmlUtilization_t* percent) {
  answer(card, "memory_busy", &percent->memory);
  return answer(card, "busy", &percent->gpu);
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t card, nvmlEnableState_t* now, nvmlEnableState_t* after_reset) {
  *after_reset = NVML_FEATURE_DISABLED;
  return answer(card, "ecc", now);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t card, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
  if (counter != NVML_VOLATILE_ECC) return NVML_ERROR_NOT_SUPPORTED;
  return answer(card, type == NVML_MEMORY_ERROR_TYPE_CORRECTED ? "ecc_corrected" : "ecc_uncorrected", count);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t card, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
  *corrected = 0;
  answer(card, "remap_pending", pending);
  answer(card, "remap_failed", failed);
  return answer(card, "remapped_rows", uncorrected);
}

nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t card, unsigned* count) {
  return answer(card, "pcie_replays", count);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t card, nvmlPcieUtilCounter_t counter, unsigned* kilobytes) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return answer(card, counter == NVML_PCIE_UTIL_RX_BYTES ? "pcie_received" : "pcie_sent", kilobytes);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t card, unsigned* generation) {
  return answer(card, "pcie_generation", generation);
}

nvmlReturn_t nvmlDeviceGetGpuMaxPcieLinkGeneration(nvmlDevice_t card, unsigned* generation) {
  return answer(card, "max_pcie_generation", generation);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t card, unsigned* width) {
  return answer(card, "pcie_width", width);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t card, unsigned* width) {
  return answer(card, "max_pcie_width", width);
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t card, unsigned link, nvmlEnableState_t* active) {
  unsigned links = 0;
  if (const auto status = answer(card, "links", &links); status != NVML_SUCCESS) return status;
  if (link >= links) return NVML_ERROR_INVALID_ARGUMENT;
  // Asked once for each reading of all links, so that a list of values steps once a reading.
  thread_local unsigned long long down = 0;
  if (link == 0) down = number(card, "links_down").value_or(0);
  *active = link + down < links ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t card, unsigned link, nvmlNvLinkErrorCounter_t counter,
                                             unsigned long long* count) {
  const std::map<nvmlNvLinkErrorCounter_t, std::string> keys{{NVML_NVLINK_ERROR_DL_REPLAY, "link_replays"},
                                                             {NVML_NVLINK_ERROR_DL_RECOVERY, "link_recoveries"},
                                                             {NVML_NVLINK_ERROR_DL_CRC_FLIT, "link_flit_crc"},
                                                             {NVML_NVLINK_ERROR_DL_CRC_DATA, "link_data_crc"}};
  return answer_of_link(card, keys.at(counter), link, count);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t card, int count, nvmlFieldValue_t* fields) {
  const std::map<unsigned, std::string> keys{
      {NVML_FI_DEV_RETIRED_SBE, "pages_retired_for_corrected"},
      {NVML_FI_DEV_RETIRED_DBE, "pages_retired_for_uncorrected"},
      {NVML_FI_DEV_RETIRED_PENDING, "retirement_pending"},
      {NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, "recovery_action"},
      {NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS, "blackwell_recoveries"},
      {NVML_FI_DEV_NVLINK_COUNT_MALFORMED_PACKET_ERRORS, "blackwell_malformed_packets"},
      {NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS, "blackwell_bad_packets"},
      {NVML_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS, "blackwell_integrity_errors"},
      {NVML_FI_DEV_NVLINK_COUNT_XMIT_DISCARDS, "blackwell_dropped_packets"},
      {NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS, "blackwell_symbol_errors"}};
  for (auto* field = fields; field != fields + count; ++field) {
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
    field->nvmlReturn = answer_of_link(card, keys.at(field->fieldId), field->scopeId, &field->value.ullVal);
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t card, nvmlGpuVirtualizationMode_t* mode) {
  *mode = setting(card, "virtualization") == "vgpu" ? NVML_GPU_VIRTUALIZATION_MODE_VGPU
                                                    : NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH;
  return setting(card, "virtualization") ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t card, nvmlGpuFabricInfo_t* fabric) {
  *fabric = {};
  fabric->state = NVML_GPU_FABRIC_STATE_COMPLETED;
  return answer(card, "fabric_status", &fabric->status);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t card, unsigned* count,
                                                     nvmlProcessInfo_t* running) {
  const auto listed = setting(card, "processes");
  if (!listed) return NVML_ERROR_NOT_SUPPORTED;
  const auto ids = pieces(*listed);
  if (ids.size() > *count) return NVML_ERROR_INSUFFICIENT_SIZE;
  *count = static_cast<unsigned>(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) running[i] = {static_cast<unsigned>(std::stoul(ids[i])), 0, 0, 0};
  return NVML_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

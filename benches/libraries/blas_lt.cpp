#include "libraries/blas_lt.hpp"

#include <cstring>

#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// From cublasLt.h and cublas_api.h of CUDA 12 and 13, and hipblaslt.h and hipblas-common.h of ROCm 6 and 7.
struct LtConstants {
  const char* name;
  const char* prefix;
  std::vector<std::string> files;
  int compute_fp64, compute_fp32, compute_tf32;
  int transpose_a_attribute;
  std::int32_t transposed;
  /// An answer of the heuristic is an algorithm, the size of its workspace, a status and 20 more bytes.
  std::size_t algorithm_bytes;
  /// The statuses for a type or an algorithm that is not offered: invalid value, wrong architecture, not supported.
  std::array<int, 3> refusals;
};

namespace {

const LtConstants& lt_constants(Vendor vendor) {
  static const LtConstants nvidia{.name = "cuBLASLt",
                                  .prefix = "cublasLt",
                                  .files = {"libcublasLt.so.13", "libcublasLt.so.12"},
                                  .compute_fp64 = 70,
                                  .compute_fp32 = 68,
                                  .compute_tf32 = 77,
                                  .transpose_a_attribute = 3,
                                  .transposed = 1,
                                  .algorithm_bytes = 64,
                                  .refusals = {7, 8, 15}};
  static const LtConstants amd{.name = "hipBLASLt",
                               .prefix = "hipblasLt",
                               .files = {"libhipblaslt.so.1", "libhipblaslt.so.0"},
                               .compute_fp64 = 7,
                               .compute_fp32 = 2,
                               .compute_tf32 = 6,
                               .transpose_a_attribute = 0,
                               .transposed = 112,
                               .algorithm_bytes = 24,
                               .refusals = {3, 8, 7}};
  return vendor == Vendor::nvidia ? nvidia : amd;
}

constexpr int most_workspace_attribute = 1;
/// cuBLASLt's preference for the ways to add up the parts of a split K, and the one way that keeps their precision.
constexpr int reductions_attribute = 3;
constexpr std::uint32_t in_compute_type = 2;

/// cudaDataType and hipDataType agree.
int data_type_of(MatrixType type, const std::string& architecture) {
  switch (type) {
    case MatrixType::fp64:
      return 1;
    case MatrixType::fp16:
      return 2;
    case MatrixType::int8:
      return 3;
    case MatrixType::bf16:
      return 14;
    case MatrixType::fp8:
      return has_fnuz_fp8(architecture) ? 1000 : 28;
    default:
      return 0;
  }
}

/// CUDA 13's library loads under a driver, and beside a card, that only CUDA 12 supports.
bool starts(const Library& library, const LtConstants& constants) {
  auto* create = library.find<int(void**)>(fmt::format("{}Create", constants.prefix).c_str());
  auto* destroy = library.find<int(void*)>(fmt::format("{}Destroy", constants.prefix).c_str());
  void* handle = nullptr;
  return create != nullptr && destroy != nullptr && create(&handle) == 0 && destroy(handle) == 0;
}

/// hipBLASLt keeps its kernels in files that are named after their targets. Releases up to ROCm 6.2 crash on a card
/// for which they have none.
void require_kernels_for(const std::string& target, const Path& library) {
  Path folder = environment("HIPBLASLT_TENSILE_LIBPATH");
  if (folder.empty()) folder = library.parent_path() / "hipblaslt/library";
  std::vector<std::string> names;
  for (const auto& file : list_folder(folder)) names.push_back(file.filename().string());
  const std::string all = join(names, " ");
  if (all.find("gfx") != std::string::npos && all.find(target) == std::string::npos)
    throw Skip("this hipBLASLt has no kernels for {}", target);
}

}  // namespace

struct BlasLt::Calls {
  using Destroy = int(void*);
  using SetAttribute = int(void* object, int attribute, const void* value, std::size_t size);

  explicit Calls(Vendor vendor)
      : vendor(vendor),
        constants(lt_constants(vendor)),
        library(vendor, constants.name, constants.files,
                [&](const Library& one) { return starts(one, constants); }) {
    bind(create, "Create");
    bind(destroy, "Destroy");
    bind(create_product, "MatmulDescCreate");
    bind(set_in_product, "MatmulDescSetAttribute");
    bind(destroy_product, "MatmulDescDestroy");
    bind(create_layout, "MatrixLayoutCreate");
    bind(destroy_layout, "MatrixLayoutDestroy");
    bind(create_preference, "MatmulPreferenceCreate");
    bind(set_in_preference, "MatmulPreferenceSetAttribute");
    bind(destroy_preference, "MatmulPreferenceDestroy");
    bind(heuristic, "MatmulAlgoGetHeuristic");
    bind(multiply, "Matmul");
  }

  template <class Function>
  void bind(Function*& function, const char* call) const {
    library.bind(function, fmt::format("{}{}", constants.prefix, call));
  }
  void require(int status, const char* call) const {
    if (status != 0) throw Error("{}{} failed with status {}", constants.prefix, call, status);
  }
  /// False for a refusal.
  bool accepts(int status, const char* call) const {
    if (contains(constants.refusals, status)) return false;
    require(status, call);
    return true;
  }

  Vendor vendor;
  const LtConstants& constants;
  VendorLibrary library;
  int (*create)(void** handle) = nullptr;
  int (*create_product)(void** product, int compute_type, int scale_type) = nullptr;
  int (*create_layout)(void** layout, int type, std::uint64_t rows, std::uint64_t columns,
                       std::int64_t stride) = nullptr;
  int (*create_preference)(void** preference) = nullptr;
  SetAttribute* set_in_product = nullptr;
  SetAttribute* set_in_preference = nullptr;
  Destroy* destroy = nullptr;
  Destroy* destroy_product = nullptr;
  Destroy* destroy_layout = nullptr;
  Destroy* destroy_preference = nullptr;
  int (*heuristic)(void* handle, void* product, void* a, void* b, void* c, void* d, void* preference, int most,
                   void* answers, int* count) = nullptr;
  int (*multiply)(void* handle, void* product, const void* alpha, const void* a, void* a_layout, const void* b,
                  void* b_layout, const void* beta, const void* c, void* c_layout, void* d, void* d_layout,
                  const void* algorithm, void* workspace, std::size_t workspace_size, void* stream) = nullptr;
};

BlasLt::BlasLt(const Gpu& gpu) : gpu_(gpu) {
  // The handle belongs to the card that is current.
  gpu.stream->native();
  calls_ = std::make_shared<Calls>(vendor_of(gpu.info));
  if (calls_->vendor == Vendor::amd)
    require_kernels_for(gpu.info.architecture, Library::file_with(reinterpret_cast<void*>(calls_->create)));
  void* handle = nullptr;
  calls_->require(calls_->create(&handle), "Create");
  handle_ = {handle, calls_->destroy};
  // Before ROCm 6 the same calls took other constants.
  if (calls_->vendor == Vendor::amd && version_numbers() < std::array{0, 6, 0})
    throw Skip("{} is too old; GEMM needs ROCm 6 or later", version());
}

std::string BlasLt::version() const {
  const auto [major_part, minor_part, patch] = version_numbers();
  return fmt::format("{} {}.{}.{}", calls_->library.name, major_part, minor_part, patch);
}

std::array<int, 3> BlasLt::version_numbers() const {
  if (calls_->vendor == Vendor::nvidia) {
    std::size_t (*get_version)() = nullptr;
    calls_->bind(get_version, "GetVersion");
    const auto number = static_cast<int>(get_version());
    return {number / 10000, number / 100 % 100, number % 100};
  }
  int (*get_version)(void* handle, int* version) = nullptr;
  calls_->bind(get_version, "GetVersion");
  int number = 0;
  calls_->require(get_version(handle_.get(), &number), "GetVersion");
  return {number / 100000, number / 100 % 1000, number % 100};
}

Gemm::Gemm(const BlasLt& library, MatrixType type, GemmShape shape, GemmBuffers buffers, int most_algorithms)
    : shape(shape), library_(library), type_(type), buffers_(buffers) {
  if (describe()) find_algorithms(most_algorithms);
}

/// False where the library does not know the type.
bool Gemm::describe() {
  const auto& calls = *library_.calls_;
  const LtConstants& constants = calls.constants;
  const std::string& architecture = library_.gpu_.info.architecture;
  int compute_type = constants.compute_fp32;
  if (type_ == MatrixType::fp64) compute_type = constants.compute_fp64;
  if (type_ == MatrixType::tf32) compute_type = constants.compute_tf32;
  const int scale_type =
      data_type_of(type_ == MatrixType::fp64 ? MatrixType::fp64 : MatrixType::fp32, architecture);

  void* product = nullptr;
  if (!calls.accepts(calls.create_product(&product, compute_type, scale_type), "MatmulDescCreate")) return false;
  product_ = {product, calls.destroy_product};
  calls.require(calls.set_in_product(product, constants.transpose_a_attribute, &constants.transposed,
                                     sizeof constants.transposed),
                "MatmulDescSetAttribute");

  // The library's matrices have their rows running fastest.
  const auto lay_out = [&](BlasLt::Object& matrix, MatrixType type, std::uint64_t rows, std::uint64_t columns) {
    void* layout = nullptr;
    const int status = calls.create_layout(&layout, data_type_of(type, architecture), rows, columns,
                                           static_cast<std::int64_t>(rows));
    if (!calls.accepts(status, "MatrixLayoutCreate")) return false;
    matrix = {layout, calls.destroy_layout};
    return true;
  };
  return lay_out(a_, type_, shape.k, shape.m) && lay_out(b_, type_, shape.k, shape.n) &&
         lay_out(c_, result_type_of(type_), shape.m, shape.n);
}

void Gemm::find_algorithms(int most) {
  const auto& calls = *library_.calls_;
  void* created = nullptr;
  calls.require(calls.create_preference(&created), "MatmulPreferenceCreate");
  const BlasLt::Object preference(created, calls.destroy_preference);
  const std::uint64_t workspace = buffers_.workspace.size;
  calls.require(calls.set_in_preference(created, most_workspace_attribute, &workspace, sizeof workspace),
                "MatmulPreferenceSetAttribute");
  if (calls.vendor == Vendor::nvidia && format_of(result_type_of(type_), "").bytes < 4) {
    calls.require(calls.set_in_preference(created, reductions_attribute, &in_compute_type, sizeof in_compute_type),
                  "MatmulPreferenceSetAttribute");
  }

  const std::size_t algorithm_bytes = calls.constants.algorithm_bytes;
  const std::size_t answer_bytes = algorithm_bytes + 32;
  std::vector<std::byte> answers(most * answer_bytes);
  int count = 0;
  library_.gpu_.stream->native();
  const int status = calls.heuristic(library_.handle_.get(), product_.get(), a_.get(), b_.get(), c_.get(), c_.get(),
                                     created, most, answers.data(), &count);
  // Nothing has run yet, so no status is the card's fault, and hipBLASLt has several for a type that it lacks.
  if (status != 0) return;
  for (int i = 0; i < count; ++i) {
    const std::byte* answer = &answers.at(i * answer_bytes);
    int state = 0;
    std::memcpy(&state, answer + algorithm_bytes + sizeof(std::size_t), sizeof state);
    if (state == 0) std::memcpy(algorithms_.emplace_back().bytes.data(), answer, algorithm_bytes);
  }
}

int Gemm::multiply(std::size_t algorithm) const {
  static constexpr double one_in_fp64 = 1;
  static constexpr float one_in_fp32 = 1;
  // All its bits are zero, so it serves both types.
  static constexpr double zero = 0;
  const void* one = &one_in_fp32;
  if (type_ == MatrixType::fp64) one = &one_in_fp64;
  return library_.calls_->multiply(
      library_.handle_.get(), product_.get(), one, buffers_.a.address, a_.get(), buffers_.b.address, b_.get(),
      &zero, buffers_.c.address, c_.get(), buffers_.c.address, c_.get(), algorithms_.at(algorithm).bytes.data(),
      buffers_.workspace.address, buffers_.workspace.size, library_.gpu_.stream->native());
}

bool Gemm::try_enqueue(std::size_t algorithm) const {
  return library_.calls_->accepts(multiply(algorithm), "Matmul");
}

void Gemm::enqueue(std::size_t algorithm) const { library_.calls_->require(multiply(algorithm), "Matmul"); }

}  // namespace hwlimits

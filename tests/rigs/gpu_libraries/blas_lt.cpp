// Stands in for cuBLASLt, or with STANDS_FOR_AMD for hipBLASLt. It really multiplies, with NVIDIA's own
// conversions, and charges the test device's clock at known rates. Its definitions must agree with the header's
// declarations to compile.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <library_types.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>

#include "rigs/gpu_libraries/standin.hpp"

#ifdef STANDS_FOR_AMD
#include "rigs/gpu_libraries/hipblaslt_names.hpp"
#define LT(call) hipblasLt##call
// It lies outside the range of NVIDIA's enumeration.
using DataType = int;
constexpr DataType fp8_type = hip_fp8_fnuz;
constexpr double fp8_scale = 0.5;
#else
#include <cublasLt.h>
#define LT(call) cublasLt##call
using DataType = cudaDataType;
constexpr DataType fp8_type = CUDA_R_8F_E4M3;
constexpr double fp8_scale = 1;
#endif

using namespace hwlimits::fake;

namespace {

/// The library's first guess is not its best, one answer is marked as unusable, and one fails when it is used.
enum Algorithm : std::uint8_t { first_guess = 1, marked_unusable, refused, best, slow };
constexpr std::array offered{first_guess, marked_unusable, refused, best, slow};
constexpr std::size_t workspace_of_best = 32 << 10;

struct Handle : Owed {
  int card = current_card();
};

struct Product : Owed {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  DataType scale{};
  std::int32_t operation_on_a = CUBLAS_OP_N;
};

struct Layout : Owed {
  DataType type{};
  std::size_t rows = 0;
  std::size_t columns = 0;

  std::size_t element() const {
    if (type == fp8_type) return 1;
    if (type == CUDA_R_16F || type == CUDA_R_16BF) return 2;
    return type == CUDA_R_64F ? 8 : 4;
  }
  std::size_t bytes() const { return rows * columns * element(); }
};

struct Preference : Owed {
  bool may_narrow_sums = true;
  std::uint64_t workspace = 0;
};

template <class Own>
Own& own(void* object) {
  rule(object != nullptr, "every descriptor is given");
  return *static_cast<Own*>(object);
}

template <class Own, class Opaque>
cublasStatus_t hand_out(Opaque* place, Own* object) {
  *place = reinterpret_cast<Opaque>(object);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Own>
cublasStatus_t destroy(void* object) {
  delete &own<Own>(object);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Number>
std::vector<double> read_as(const void* matrix, std::size_t count, double scale = 1) {
  const auto* first = static_cast<const Number*>(matrix);
  std::vector<double> values(count);
  std::transform(first, first + count, values.begin(), [&](Number one) { return scale * static_cast<float>(one); });
  return values;
}

std::vector<double> read(const void* matrix, const Layout& layout, bool as_tf32) {
  const std::size_t count = layout.rows * layout.columns;
  if (layout.type == CUDA_R_64F)
    return {static_cast<const double*>(matrix), static_cast<const double*>(matrix) + count};
  if (layout.type == CUDA_R_16F) return read_as<__half>(matrix, count);
  if (layout.type == CUDA_R_16BF) return read_as<__nv_bfloat16>(matrix, count);
  if (layout.type == fp8_type) return read_as<__nv_fp8_e4m3>(matrix, count, fp8_scale);
  auto values = read_as<float>(matrix, count);
  for (double& value : values) {
    if (as_tf32) value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) & ~0x1FFFU);
  }
  return values;
}

void write(void* matrix, DataType type, std::size_t index, double value) {
  const auto single = static_cast<float>(value);
  if (type == CUDA_R_64F) static_cast<double*>(matrix)[index] = value;
  if (type == CUDA_R_32F) static_cast<float*>(matrix)[index] = single;
  if (type == CUDA_R_16F) static_cast<__half*>(matrix)[index] = single;
  if (type == CUDA_R_16BF) static_cast<__nv_bfloat16*>(matrix)[index] = single;
}

/// The rules of the manual's tables for cublasLtMatmul.
void check_types_and_shapes(const Product& product, const Layout& a, const Layout& b, const Layout& c,
                            const Layout& d) {
  const bool is_fp64 = a.type == CUDA_R_64F;
  rule(a.type == b.type && c.type == d.type, "A and B have one type, and so have C and D");
  rule(d.type == (a.type == fp8_type ? CUDA_R_16BF : a.type), "the result's type goes with the operands'");
  rule(is_fp64 == (product.compute == CUBLAS_COMPUTE_64F), "the compute type goes with the operands'");
  rule(product.compute != CUBLAS_COMPUTE_32F_FAST_TF32 || a.type == CUDA_R_32F, "TF32 is for FP32 operands");
  rule(product.scale == (is_fp64 ? CUDA_R_64F : CUDA_R_32F), "the scale type goes with the compute type");
  rule(product.operation_on_a == CUBLAS_OP_T, "A is transposed, as FP8 requires");
  rule(a.rows == b.rows && d.rows == a.columns && d.columns == b.columns, "the shapes agree");
  rule(c.rows == d.rows && c.columns == d.columns, "C has the shape of D");
  rule(a.rows * a.element() % 16 == 0 && d.rows * d.element() % 16 == 0, "columns start on 16 bytes");
}

void check_buffer(const void* address, std::size_t size, int card) {
  rule(is_on_card(address, size, card), "matrices and the workspace lie whole in the handle's card's memory");
  rule((static_cast<const std::byte*>(address) - allocation_of(address, size)->start) % 256 == 0,
       "matrices and the workspace start on 256 bytes");
}

std::string_view bytes_of(const void* matrix, const Layout& layout) {
  return {static_cast<const char*>(matrix), layout.bytes()};
}

void multiply(const Product& product, const void* a, const Layout& a_layout, const void* b, const Layout& b_layout,
              void* d, const Layout& d_layout) {
  // A benchmark repeats one product hundreds of times.
  static std::map<std::array<std::size_t, 4>, std::string> known;
  const std::hash<std::string_view> hash;
  std::string& result =
      known[{hash(bytes_of(a, a_layout)), hash(bytes_of(b, b_layout)), d_layout.rows, product.compute}];
  if (result.empty()) {
    const bool as_tf32 = product.compute == CUBLAS_COMPUTE_32F_FAST_TF32 || has_fault("fp32_as_tf32");
    const auto left = read(a, a_layout, as_tf32);
    const auto right = read(b, b_layout, as_tf32);
    const std::size_t k = a_layout.rows;
    const std::size_t terms = has_fault("short_k") ? k - 2 : k;
    const std::size_t count = d_layout.rows * d_layout.columns;
    for (std::size_t i = 0; i < count; ++i) {
      const double* row = &left[i % d_layout.rows * k];
      write(d, d_layout.type, i, std::transform_reduce(row, row + terms, &right[i / d_layout.rows * k], 0.0));
    }
    if (has_fault("last_is_nan")) write(d, d_layout.type, count - 1, std::numeric_limits<double>::quiet_NaN());
    result = bytes_of(d, d_layout);
  }
  std::memcpy(d, result.data(), result.size());
}

double rate_of(const Product& product, const Layout& a, Algorithm algorithm) {
  const std::map<DataType, double> rates{
      {CUDA_R_64F, 2e9}, {CUDA_R_32F, 2.2e9}, {CUDA_R_16BF, 2.6e9}, {CUDA_R_16F, 2.8e9}, {fp8_type, 3e9}};
  const double rate = product.compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? 2.4e9 : rates.at(a.type);
  const bool has_long_k = a.rows > a.columns;
  return rate * (algorithm == best ? 1 : 0.8) * (has_long_k ? 1 : 0.9);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

#ifdef STANDS_FOR_AMD
cublasStatus_t LT(GetVersion)(cublasLtHandle_t handle, int* version) {
  own<Handle>(handle);
  *version = has_fault("rocm_5") ? 300 : 1201;
  return CUBLAS_STATUS_SUCCESS;
}
#else
size_t LT(GetVersion)() { return 130002; }
#endif

cublasStatus_t LT(Create)(cublasLtHandle_t* handle) {
  rule(current_card() >= 0, "a card is current when a handle is made");
  return has_fault("no_start") ? CUBLAS_STATUS_NOT_INITIALIZED : hand_out(handle, new Handle);
}

cublasStatus_t LT(MatmulDescCreate)(cublasLtMatmulDesc_t* place, cublasComputeType_t compute, DataType scale) {
  rule(compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_FAST_TF32,
       "sums have at least 32 bits");
  auto* product = new Product;
  product->compute = compute;
  product->scale = scale;
  return hand_out(place, product);
}

cublasStatus_t LT(MatmulDescSetAttribute)(cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t attribute,
                                          const void* value, size_t size) {
  rule(attribute == CUBLASLT_MATMUL_DESC_TRANSA && size == sizeof(std::int32_t), "TRANSA is an int32_t");
  std::memcpy(&own<Product>(product).operation_on_a, value, size);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t LT(MatrixLayoutCreate)(cublasLtMatrixLayout_t* place, DataType type, uint64_t rows, uint64_t columns,
                                      int64_t stride) {
  rule(type == CUDA_R_64F || type == CUDA_R_32F || type == CUDA_R_16F || type == CUDA_R_16BF || type == fp8_type,
       "the type is one of this card's");
  rule(stride == static_cast<int64_t>(rows), "the leading dimension is the number of rows");
  auto* layout = new Layout;
  layout->type = type;
  layout->rows = rows;
  layout->columns = columns;
  return hand_out(place, layout);
}

cublasStatus_t LT(MatmulPreferenceCreate)(cublasLtMatmulPreference_t* place) {
  return hand_out(place, new Preference);
}

cublasStatus_t LT(MatmulPreferenceSetAttribute)(cublasLtMatmulPreference_t preference,
                                                cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                                                size_t size) {
#ifndef STANDS_FOR_AMD
  if (attribute == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK) {
    rule(size == sizeof(std::uint32_t), "REDUCTION_SCHEME_MASK is a uint32_t");
    own<Preference>(preference).may_narrow_sums =
        *static_cast<const std::uint32_t*>(value) != CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    return CUBLAS_STATUS_SUCCESS;
  }
#endif
  rule(attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES && size == sizeof(std::uint64_t),
       "MAX_WORKSPACE_BYTES is a uint64_t");
  std::memcpy(&own<Preference>(preference).workspace, value, size);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t LT(MatmulAlgoGetHeuristic)(cublasLtHandle_t handle, cublasLtMatmulDesc_t product,
                                          cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                          cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                          cublasLtMatmulPreference_t preference, int most,
                                          cublasLtMatmulHeuristicResult_t answers[], int* count) {
  rule(own<Handle>(handle).card == current_card(), "the handle's card is current");
  check_types_and_shapes(own<Product>(product), own<Layout>(a), own<Layout>(b), own<Layout>(c), own<Layout>(d));
#ifndef STANDS_FOR_AMD
  const bool is_narrow = own<Layout>(d).type == CUDA_R_16F || own<Layout>(d).type == CUDA_R_16BF;
  rule(!is_narrow || !own<Preference>(preference).may_narrow_sums, "the parts of a split K are summed in 32 bits");
#endif
  if (own<Layout>(a).type == fp8_type && has_fault("no_fp8")) return CUBLAS_STATUS_NOT_SUPPORTED;
  // The real one writes a state into every answer that was asked for.
  std::fill(answers, answers + most, cublasLtMatmulHeuristicResult_t{{}, 0, CUBLAS_STATUS_NOT_SUPPORTED, 0, {}});
  *count = 0;
  for (const Algorithm algorithm : offered) {
    const std::size_t workspace = algorithm == best ? workspace_of_best : 0;
    if (*count == most || workspace > own<Preference>(preference).workspace) continue;
    auto& answer = answers[(*count)++];
    std::memset(&answer.algo, algorithm, sizeof answer.algo);
    answer.workspaceSize = workspace;
    if (algorithm != marked_unusable) answer.state = CUBLAS_STATUS_SUCCESS;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t LT(Matmul)(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha,
                          const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                          cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                          cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                          const cublasLtMatmulAlgo_t* chosen, void* workspace, size_t workspace_size,
                          cudaStream_t on) {
  const Product& product = own<Product>(description);
  const Layout& left = own<Layout>(a_layout);
  const Layout& right = own<Layout>(b_layout);
  const Layout& result = own<Layout>(d_layout);
  const auto& stream = own<NativeStream>(on);
  const int card = own<Handle>(handle).card;
  rule(card == current_card() && card == stream.card, "the handle's card is current, and the stream is on it");
  check_types_and_shapes(product, left, right, own<Layout>(c_layout), result);
  check_buffer(a, left.bytes(), card);
  check_buffer(b, right.bytes(), card);
  check_buffer(d, result.bytes(), card);
  check_buffer(workspace, workspace_size, card);
  rule(c != d || c_layout == d_layout, "a product in place has one layout for C and D");
  const auto scalar = [&](const void* value) {
    return product.scale == CUDA_R_64F ? *static_cast<const double*>(value) : *static_cast<const float*>(value);
  };
  rule(scalar(alpha) == 1 && scalar(beta) == 0, "alpha and beta are 1 and 0 in the scale type");

  const auto bytes = std::bit_cast<std::array<Algorithm, sizeof *chosen>>(*chosen);
  const Algorithm algorithm = bytes.front();
  rule(algorithm != 0 && bytes.back() == algorithm && algorithm != marked_unusable,
       "the algorithm is a whole, usable answer of the heuristic");
  rule(algorithm != best || workspace_size >= workspace_of_best,
       "the workspace is as large as the algorithm needs");
  if (algorithm == refused) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (has_fault("execution")) return CUBLAS_STATUS_EXECUTION_FAILED;

  if (algorithm != best || !has_fault("best_writes_nothing")) multiply(product, a, left, b, right, d, result);
  const auto flop = static_cast<double>(2 * result.rows * result.columns * left.rows);
  stream.occupy(flop / rate_of(product, left, algorithm));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t LT(Destroy)(cublasLtHandle_t handle) { return destroy<Handle>(handle); }
cublasStatus_t LT(MatmulDescDestroy)(cublasLtMatmulDesc_t product) { return destroy<Product>(product); }
cublasStatus_t LT(MatrixLayoutDestroy)(cublasLtMatrixLayout_t layout) { return destroy<Layout>(layout); }
cublasStatus_t LT(MatmulPreferenceDestroy)(cublasLtMatmulPreference_t preference) {
  return destroy<Preference>(preference);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

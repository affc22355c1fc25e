// Ordinary programs whose bound is known by construction: kinds NAME SECONDS. Each repeats its kernel for so long,
// and prints the FLOP and the bytes of RAM that its kernels have counted, as STREAM counts them.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline))

namespace {

/// Doubles in 256 MiB.
constexpr std::size_t large = std::size_t{1} << 25;
double seconds = 0;
double flops = 0;
double ram_bytes = 0;
volatile double sink = 0;

/// On huge pages, so that filling it is brief.
template <class Item>
Item* array_of(std::size_t count, Item value) {
  const std::size_t size = count * sizeof(Item);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, size, MADV_HUGEPAGE);
  std::fill_n(static_cast<Item*>(memory), count, value);
  return static_cast<Item*>(memory);
}

std::uint64_t mixed(std::uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
  return value ^ value >> 29;
}

/// Calls the kernel `batch` times between looks at the clock.
template <class Kernel>
void repeat(int batch, double flops_a_call, double bytes_a_call, const Kernel& kernel) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  long calls = 0;
  while (std::chrono::steady_clock::now() < end) {
    for (int call = 0; call < batch; ++call, ++calls) {
      kernel();
      asm volatile("" ::: "memory");
    }
  }
  if (flops_a_call > 0) flops += static_cast<double>(calls) * flops_a_call;
  if (bytes_a_call > 0) ram_bytes += static_cast<double>(calls) * bytes_a_call;
}

template <class Work>
void in_two_threads(const Work& work) {
  std::thread other([&] { repeat(100, 0, 0, [&] { work(1); }); });
  repeat(100, 0, 0, [&] { work(0); });
  other.join();
}

}  // namespace

KERNEL void triad(double* a, const double* b, const double* c, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) a[i] = b[i] + 3 * c[i];
}

KERNEL void axpy(float* y, const float* x, float factor, int count) {
  for (int i = 0; i < count; ++i) y[i] += factor * x[i];
}

KERNEL void scale(double* a, double factor, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) a[i] *= factor;
}

KERNEL std::uint64_t sum(const std::uint64_t* a, std::size_t count) {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < count; i += 4) total += a[i] + a[i + 1] + a[i + 2] + a[i + 3];
  return total;
}

KERNEL void jacobi(double* to, const double* from, long edge) {
  for (long row = 1; row < edge - 1; ++row) {
    for (long at = row * edge + 1; at < (row + 1) * edge - 1; ++at)
      to[at] = 0.25 * (from[at - 1] + from[at + 1] + from[at - edge] + from[at + edge]);
  }
}

KERNEL void product(double* c, const double* a, const double* b, long edge) {
  for (long i = 0; i < edge; ++i) {
    for (long k = 0; k < edge; ++k) {
      const double factor = a[i * edge + k];
      for (long j = 0; j < edge; ++j) c[i * edge + j] += factor * b[k * edge + j];
    }
  }
}

KERNEL void banded_product(double* y, const double* values, const int* starts, const int* columns, const double* x,
                           int rows) {
  for (int row = 0; row < rows; ++row) {
    double total = 0;
    for (int place = starts[row]; place < starts[row + 1]; ++place) total += values[place] * x[columns[place]];
    y[row] = total;
  }
}

KERNEL double chain(double value, int count) {
  for (int i = 0; i < count; ++i) value = value * 0.999 + 0.5;
  return value;
}

KERNEL void polynomial(double* y, const double* x, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    double value = x[i];
    for (int term = 0; term < 48; ++term) value = value * x[i] + 0.25;
    y[i] = value;
  }
}

KERNEL double potential(const double* x, const double* y, int count) {
  double total = 0;
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j)
      total += 1 / std::sqrt((x[i] - x[j]) * (x[i] - x[j]) + (y[i] - y[j]) * (y[i] - y[j]) + 0.1);
  }
  return total;
}

KERNEL long mandelbrot(int edge) {
  long steps = 0;
  for (int point = 0; point < edge * edge; ++point) {
    const int row = point / edge;
    const double real = 3.0 * (point % edge) / edge - 2;
    const double imaginary = 2.0 * row / edge - 1;
    double x = 0;
    double y = 0;
    for (int step = 0; step < 200 && x * x + y * y < 4; ++step, ++steps) {
      const double next = x * x - y * y + real;
      y = 2 * x * y + imaginary;
      x = next;
    }
  }
  return steps;
}

KERNEL std::uint64_t hash(std::uint64_t value, int count) {
  for (int i = 0; i < count; ++i) value = mixed(value + i);
  return value;
}

KERNEL std::uint64_t chase(const std::uint64_t* next, std::uint64_t place, int count) {
  for (int i = 0; i < count; ++i) place = next[place];
  return place;
}

KERNEL std::uint64_t look_up(const std::uint64_t* table, std::uint64_t mask, std::uint64_t key, int count) {
  for (int i = 0; i < count; ++i) key = mixed(key + table[key & mask] + i);
  return key;
}

KERNEL std::uint64_t update(std::uint64_t* table, std::uint64_t mask, std::uint64_t key, int count) {
  for (int i = 0; i < count; ++i) table[mixed(++key) & mask] += i;
  return key;
}

KERNEL std::uint64_t search(const std::uint64_t* sorted, std::size_t size, std::uint64_t key, int count) {
  for (int i = 0; i < count; ++i) key = mixed(key + (std::lower_bound(sorted, sorted + size, key % size) - sorted));
  return key;
}

KERNEL void add_atomically(std::atomic<long>& counter) {
  for (int i = 0; i < 1000; ++i) ++counter;
}

KERNEL void add_locked(std::mutex& mutex, long& counter) {
  for (int i = 0; i < 100; ++i) {
    const std::lock_guard<std::mutex> lock(mutex);
    ++counter;
  }
}

KERNEL void add_plainly(volatile long* counter) {
  for (int i = 0; i < 10'000; ++i) *counter = *counter + 1;
}

KERNEL void poll_flag(const std::atomic<bool>& flag) {
  while (!flag.load(std::memory_order_relaxed)) continue;
}

KERNEL void pause_for_flag(const std::atomic<bool>& flag) {
#ifdef __x86_64__
  while (!flag) asm volatile("pause");
#else
  while (!flag) asm volatile("yield");
#endif
}

namespace {

void run_triad(std::size_t count, int batch) {
  double* a = array_of(count, 1.0);
  const double* b = array_of(count, 2.0);
  const double* c = array_of(count, 3.0);
  const auto each = static_cast<double>(count);
  repeat(batch, 2 * each, batch == 1 ? 24 * each : 0, [&] { triad(a, b, c, count); });
}

void run_jacobi(long edge, int batch) {
  double* to = array_of(edge * edge, 1.0);
  double* from = array_of(edge * edge, 2.0);
  const auto points = static_cast<double>((edge - 2) * (edge - 2));
  repeat(batch, 4 * points, batch == 1 ? 16 * points : 0, [&] {
    jacobi(to, from, edge);
    std::swap(to, from);
  });
}

void run_polynomial(std::size_t count, std::size_t piece) {
  double* y = array_of(count, 0.0);
  const double* x = array_of(count, 0.5);
  std::size_t start = 0;
  repeat(200, 96 * static_cast<double>(piece), 0, [&] {
    polynomial(y + start, x + start, piece);
    start = (start + piece) % count;
  });
}

// A full-period linear congruence is one cycle through all places, in no order that a prefetcher could follow.
void run_chase(std::size_t count) {
  auto* next = array_of<std::uint64_t>(count, 0);
  for (std::size_t i = 0; i < count; ++i) next[i] = (i * 6364136223846793005 + 1442695040888963407) & (count - 1);
  std::uint64_t place = 0;
  repeat(10, 0, 0, [&] { place = chase(next, place, 10'000); });
  sink = static_cast<double>(place);
}

// Its vector is read in jumps, which stay within the cache.
void run_banded_product() {
  constexpr int rows = 4'000'000;
  constexpr std::array offsets{0, 1960, 1999, 2000, 2001, 2040, 4000};
  int* starts = array_of(rows + 1, 0);
  int* columns = array_of(rows * offsets.size(), 0);
  for (int row = 0, place = 0; row < rows; starts[++row] = place) {
    for (const int offset : offsets) columns[place++] = row + offset;
  }
  const double* values = array_of(rows * offsets.size(), 1.0);
  const double* x = array_of(rows + 4000, 1.0);
  double* y = array_of(rows, 0.0);
  repeat(1, 0, 0, [&] { banded_product(y, values, starts, columns, x, rows); });
}

void run_waiter(void (*wait)(const std::atomic<bool>&)) {
  std::atomic<bool> flag = false;
  std::thread waiter(wait, std::ref(flag));
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  flag = true;
  waiter.join();
}

// NOLINTBEGIN(readability-function-cognitive-complexity): it is a table.
std::map<std::string, std::function<void()>> all_kinds() {
  static std::uint64_t key = 1;
  return {
      {"triad", [] { run_triad(large / 2, 1); }},
      {"jacobi", [] { run_jacobi(5000, 1); }},
      {"scale",
       [] {
         double* a = array_of(2 * large, 1.0);
         repeat(1, 2.0 * large, 32.0 * large, [&] { scale(a, 1.0001, 2 * large); });
       }},
      {"sum",
       [] {
         const auto* a = array_of<std::uint64_t>(2 * large, 1);
         repeat(1, 0, 16.0 * large, [&] { key += sum(a, 2 * large); });
       }},
      {"memcpy",
       [] {
         double* to = array_of(large, 1.0);
         const double* from = array_of(large, 2.0);
         repeat(1, 0, 16.0 * large, [&] { std::memcpy(to, from, 8 * large); });
       }},
      {"banded", run_banded_product},
      {"cached-triad", [] { run_triad(8000, 5000); }},
      {"cached-jacobi", [] { run_jacobi(120, 2000); }},
      {"cached-axpy",
       [] {
         float* y = array_of(2000, 1.0F);
         const float* x = array_of(2000, 0.0F);
         repeat(50'000, 4000, 0, [&] { axpy(y, x, static_cast<float>(seconds), static_cast<int>(key) + 1999); });
       }},
      {"product",
       [] {
         constexpr long edge = 200;
         double* c = array_of(edge * edge, 0.0);
         const double* a = array_of(edge * edge, 1.0);
         const double* b = array_of(edge * edge, 2.0);
         repeat(5, 2.0 * edge * edge * edge, 0, [&] { product(c, a, b, edge); });
       }},
      {"chain", [] { repeat(10, 2e6, 0, [] { sink = chain(sink, 1'000'000); }); }},
      {"polynomial", [] { run_polynomial(1024, 1024); }},
      {"large-polynomial", [] { run_polynomial(large / 2, 1024); }},
      {"potential",
       [] {
         const double* x = array_of(1000, 1.0);
         const double* y = array_of(1000, 2.0);
         repeat(5, 9e6, 0, [&] { sink = potential(x, y, 1000); });
       }},
      {"mandelbrot", [] { repeat(1, 0, 0, [] { key += mandelbrot(static_cast<int>(200 + key % 2)); }); }},
      {"hash", [] { repeat(10, 0, 0, [] { key = hash(key, 1'000'000); }); }},
      {"sort",
       [] {
         std::vector<std::uint64_t> keys(50'000);
         repeat(1, 0, 0, [&] {
           for (auto& one : keys) one = mixed(++key);
           std::sort(keys.begin(), keys.end());
         });
       }},
      {"cached-chase", [] { run_chase(16384); }},
      {"chase", [] { run_chase(2 * large); }},
      {"look-up",
       [] {
         const auto* table = array_of<std::uint64_t>(2 * large, 7);
         repeat(10, 0, 0, [&] { key = look_up(table, 2 * large - 1, key, 10'000); });
       }},
      {"update",
       [] {
         auto* table = array_of<std::uint64_t>(2 * large, 7);
         repeat(10, 0, 0, [&] { key = update(table, 2 * large - 1, key, 100'000); });
       }},
      {"search",
       [] {
         auto* sorted = array_of<std::uint64_t>(2 * large, 0);
         for (std::size_t i = 0; i < 2 * large; ++i) sorted[i] = i;
         repeat(10, 0, 0, [&] { key = search(sorted, 2 * large, key, 1000); });
       }},
      {"atomic",
       [] {
         std::atomic<long> counter = 0;
         in_two_threads([&](int /*thread*/) { add_atomically(counter); });
       }},
      {"mutex",
       [] {
         std::mutex mutex;
         long counter = 0;
         in_two_threads([&](int /*thread*/) { add_locked(mutex, counter); });
       }},
      {"false-sharing",
       [] {
         long* counters = array_of(2, 0L);
         in_two_threads([&](int thread) { add_plainly(counters + thread); });
       }},
      {"own-lines",
       [] {
         long* counters = array_of(64, 0L);
         in_two_threads([&](int thread) { add_plainly(counters + 32L * thread); });
       }},
      {"poll", [] { run_waiter(poll_flag); }},
      {"pause", [] { run_waiter(pause_for_flag); }},
      {"clock", [] { repeat(1, 0, 0, [] {}); }},
      {"yield", [] { repeat(1000, 0, 0, sched_yield); }},
      {"getppid", [] { repeat(10'000, 0, 0, [] { syscall(SYS_getppid); }); }},
      {"small-writes",
       [] {
         const int file = open("/dev/null", O_WRONLY);
         repeat(10'000, 0, 0, [&] { key += write(file, "x", 1); });
       }},
      {"large-reads",
       [] {
         const int file = open("/dev/zero", O_RDONLY);
         char* buffer = array_of(1 << 20, 'x');
         repeat(100, 0, 0, [&] { key += read(file, buffer, 1 << 20); });
       }},
  };
}
// NOLINTEND(readability-function-cognitive-complexity)

}  // namespace

int main(int count, char** words) {
  const auto kinds = all_kinds();
  if (count != 3 || kinds.count(words[1]) == 0) return 2;
  seconds = std::strtod(words[2], nullptr);
  kinds.at(words[1])();
  std::printf("%g %g\n", flops, ram_bytes);
}

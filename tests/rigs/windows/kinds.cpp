// Programs for Windows whose bound is known by construction: windows-kinds NAME SECONDS [STATUS].
#include <windows.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

extern "C" __attribute__((noinline)) double chain(double value) {
  for (int i = 0; i < 1'000'000; ++i) value = value * 0.999 + 0.5;
  return value;
}

extern "C" __attribute__((noinline)) std::uint64_t chase(const std::uint64_t* next, std::uint64_t place) {
  for (int i = 0; i < 100'000; ++i) place = next[place];
  return place;
}

int main(int count, char** words) {
  const std::string kind = words[1];
  if (kind == "cuda" && LoadLibraryW(L"nvcuda.dll") == nullptr) return 9;
  std::vector<std::uint64_t> next(kind == "chase" ? 1 << 25 : 1);
  for (std::size_t i = 0; i < next.size(); ++i)
    next[i] = (i * 6364136223846793005 + 1442695040888963407) & (next.size() - 1);
  volatile double value = 0;
  volatile std::uint64_t place = 0;
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(std::stod(words[2]));
  while (std::chrono::steady_clock::now() < end) {
    if (kind == "chain") value = chain(value);
    if (kind == "chase") place = chase(next.data(), place);
    if (kind == "sleep" || kind == "cuda") std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return count > 3 ? std::stoi(words[3]) : 0;
}

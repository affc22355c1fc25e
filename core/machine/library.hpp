#pragma once

#include <string>

namespace hwlimits {

/// A shared library loaded at run time. It stays loaded, because GPU drivers do not survive unloading.
class Library {
 public:
  explicit Library(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why it did not load.
  const std::string& error() const { return error_; }

  /// Null where the library or the symbol is missing.
  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

  /// The path of the loaded library that holds this function.
  static std::string file_with(void* function);

 private:
  void* address_of(const char* symbol) const;

  void* handle_;
  std::string error_;
};

}  // namespace hwlimits

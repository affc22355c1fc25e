#include "device/runtime/compiler.hpp"

#include "machine/programs.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr const char* brief_dialect =
    "#define KERNEL(name, parameters) extern \"C\" __global__ void name parameters\n"
    "#define GLOBAL\n"
    "typedef unsigned int u32;\n";

/// Calls the function of that name, whose parameters are exactly these, and gives its status.
template <class... Parameters>
int call(const Library& library, const std::string& name, Parameters... parameters) {
  auto* function = library.find<int(Parameters...)>(name.c_str());
  if (function == nullptr) throw Skip("the GPU's libraries have no {}", name);
  return function(parameters...);
}

template <class... Parameters>
void checked_call(const Library& library, const std::string& name, Parameters... parameters) {
  if (const int status = call(library, name, parameters...); status != 0)
    throw Error("{} failed with status {}", name, status);
}

struct CompiledKernel : Kernel {
  CompiledKernel(const Library& loader, const CompilerNames& names) : loader(loader), names(names) {}
  ~CompiledKernel() override {
    auto* unload = loader.find<int(void*)>((std::string(names.loader_prefix) + "ModuleUnload").c_str());
    if (module != nullptr && unload != nullptr) unload(module);
  }

  const Library& loader;
  const CompilerNames& names;
  void* module = nullptr;
  void* function = nullptr;
};

Library first_to_load(const CompilerNames& names) {
  for (const auto& file : names.files) {
    if (Library library(library_file(file)); library) return library;
  }
  throw Skip("{} was not found; install it, or add the folder of {} to {}", names.title,
             library_file(names.files.front()), library_path_variable());
}

}  // namespace

Compiler::Compiler(CompilerNames names)
    : names_(std::move(names)), compiler_(first_to_load(names_)), loader_(library_file(names_.loader)) {}

std::string Compiler::machine_code_of(const std::string& source) const {
  const std::string prefix = names_.prefix;
  const std::string text = brief_dialect + source;
  const char** no_headers = nullptr;
  void* program = nullptr;
  checked_call(compiler_, prefix + "CreateProgram", &program, text.c_str(), "kernel.cu", 0, no_headers, no_headers);
  const char* option = names_.option.c_str();
  std::string code;
  if (call(compiler_, prefix + "CompileProgram", program, 1, &option) == 0) {
    std::size_t size = 0;
    checked_call(compiler_, prefix + "Get" + names_.code + "Size", program, &size);
    code.resize(size);
    checked_call(compiler_, prefix + "Get" + names_.code, program, code.data());
  }
  checked_call(compiler_, prefix + "DestroyProgram", &program);
  if (code.empty()) throw Skip("the installed {} cannot compile for this card", names_.title);
  return code;
}

std::unique_ptr<Kernel> Compiler::compile(const std::string& name, const std::string& source) const {
  const std::string code = machine_code_of(source);
  const std::string prefix = names_.loader_prefix;
  auto kernel = std::make_unique<CompiledKernel>(loader_, names_);
  if (call(loader_, prefix + "ModuleLoadData", &kernel->module, static_cast<const void*>(code.data())) != 0)
    throw Skip("the driver does not take the code of the installed {}", names_.title);
  checked_call(loader_, prefix + "ModuleGetFunction", &kernel->function, kernel->module, name.c_str());
  return kernel;
}

void Compiler::launch(const Kernel& kernel, Shape shape, void** arguments, void* stream) {
  const auto& compiled = static_cast<const CompiledKernel&>(kernel);
  void** no_extras = nullptr;
  checked_call(compiled.loader, compiled.names.launch, compiled.function, static_cast<unsigned>(shape.blocks), 1U,
               1U, shape.threads, 1U, 1U, 0U, stream, arguments, no_extras);
}

}  // namespace hwlimits

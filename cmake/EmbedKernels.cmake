# Writes the kernel FILES into OUTPUT as C++ strings, for OpenCL to compile at run time.
set(entries "")
foreach(file ${FILES})
  get_filename_component(stem ${file} NAME_WE)
  file(READ ${file} text)
  string(APPEND entries "{\"${stem}\", R\"kernels(${text})kernels\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"device/opencl/opencl.hpp\"
const std::map<std::string, std::string>& hwlimits::kernel_sources() {
static const std::map<std::string, std::string> sources{${entries}};
return sources;
}
")

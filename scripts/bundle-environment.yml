# The toolchain of the customers' bundle: everything here is built for glibc 2.28 or older.
channels: [conda-forge, nodefaults]
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=16
  - benchmark
  - cli11=2
  - fmt=12
  - libboost-headers
  - libhwloc
  - libhwy
  - liburing
  - libutf8proc
  # The build without ICU, which would triple the size of the bundle.
  - libxml2-16=2.15.4=hbdfff7e_1
  - nlohmann_json
  - ocl-icd
  - opencl-headers
  - pugixml
  - tomlplusplus

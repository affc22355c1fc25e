# The toolchain of scripts/bundle: everything here is built for glibc 2.28 or older.
channels: [conda-forge, nodefaults]
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=16
  - benchmark
  - cli11=2
  - elfutils
  - fmt=12
  - libboost-headers
  - libhwloc
  - libhwy
  - liburing
  # libdw's pkg-config file asks for these two.
  - liblzma-devel
  - zlib
  - libutf8proc
  # The build without ICU, which would triple the size of the bundle.
  - libxml2-16=2.15.4=hbdfff7e_1
  - nlohmann_json
  - ocl-icd
  - opencl-headers
  - pugixml
  - tomlplusplus

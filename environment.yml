# Everything that a build needs, without root. scripts/build installs it where apt is not an option. MPI, CUDA and ROCm
# are left to the site: they must match its network and its drivers.
name: hwlimits
channels: [conda-forge, nodefaults]
dependencies:
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - pkg-config
  - benchmark>=1.9
  - cli11>=2
  - elfutils
  - fmt
  - help2man
  - libboost-headers
  - libcapstone
  - libhwloc>=2.4
  # hwloc's pkg-config file asks for these two.
  - libxml2-devel
  - zlib
  - libhwy>=1.2
  - liburing
  - libutf8proc
  - nlohmann_json
  - ocl-icd
  - opencl-headers
  - pugixml
  - tomlplusplus
  - python>=3.10
  - matplotlib-base>=3.6

hwlimits_layer(judge
  SOURCES anonymize.cpp fact_terms.cpp facts.cpp meaning.cpp passes.cpp vocabulary.cpp compare/compare.cpp
          compare/highlights.cpp findings/findings.cpp findings/gpu_rules.cpp findings/host_rules.cpp
          findings/memory_rules.cpp findings/mpi_rules.cpp fleet/fleet.cpp fleet/fleet_links.cpp fleet/fleet_nodes.cpp offload/offload.cpp
          roofline/kernels.cpp roofline/roofs.cpp spec/check.cpp spec/remedies.cpp spec/requirement.cpp
          spec/spec_draft.cpp spec/spec_read.cpp
  USES analysis)
# toml++'s headers alone, so that a bundle needs one library less.
target_include_directories(hwlimits_judge SYSTEM PRIVATE ${TOML_INCLUDE})
set_source_files_properties(spec/spec_read.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hwlimits_layer(judge ALL_SOURCES
  USES analysis)

# The table of parts is built in, so that judging opens no file.
hwlimits_embed_text(judge rules/parts.csv)

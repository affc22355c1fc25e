hwlimits_layer(render ALL_SOURCES
  USES formats
  LINK pugixml::pugixml)
hwlimits_embed_text(render page.css)

# With an installed scheduler:
#   swift build --product lobsters
#   mkdir -p Plugins/Lobsters && .build/debug/lobsters manifest > Plugins/Lobsters/plugin.yaml
#   scheduler try stories
# With a scheduler that has the plugin built in:
#   swift run my-scheduler try stories
feeds:
  stories:
    plugin: lobsters
    with:
      baseURL: ${LOBSTERS_URL:-https://lobste.rs}

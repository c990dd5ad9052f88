# scheduler try disks -c Examples/python-plugin/plugins.yaml
feeds:
  disks:
    plugin: disk-space
    with: {paths: [/, /tmp]}
  talk:
    plugin: mentions
    with:
      words: sqlite
      baseURL: ${SEARCH_URL:-https://hn.algolia.com/api/v1}

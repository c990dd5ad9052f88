inputs:
  query: ""

streams:
  results:
    from: query
    steps:
      - filter: .data.query != ""
      - switchToLatest:
          plugin: http
          with:
            url: ${SEARCH_URL:-https://hn.algolia.com/api/v1/search}
            query: {query: "{{ .data.query }}", tags: story}
            items: .hits
            fields: {id: .objectID}

# Nothing is kept between runs, so the same search gives its stories again.
state: {path: none}

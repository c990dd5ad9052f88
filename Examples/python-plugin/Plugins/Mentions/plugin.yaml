name: mentions
summary: New comments on Hacker News that hold some words
every: 15m
options:
  words: {type: text, required: true, summary: What to search for.}
  since: {type: duration, default: 1d, summary: How far back the first poll looks.}
  baseURL: {type: url, default: "https://hn.algolia.com/api/v1", summary: Where the service is.}
program: [python3, mentions.py]

"""A plugin that is a program. It reads the scheduler's messages from standard input, and prints its own."""

import itertools
import json
import sys
import time
from typing import Any

Message = dict[str, Any]


def ask(message: Message) -> Message:
    """Sends a message, and returns the answer. When the scheduler closes the input, the program ends."""
    print(json.dumps(message), flush=True)
    answer: Message = json.loads(sys.stdin.readline() or sys.exit())
    return answer


def item(comment: Message) -> Message:
    return {
        "kind": "comment",
        "id": comment["objectID"],
        "title": comment["story_title"],
        "url": f"https://news.ycombinator.com/item?id={comment['objectID']}",
        "author": comment["author"],
        "publishedAt": comment["created_at_i"],
        "data": {"html": comment["comment_text"]},
    }


def poll(options: Message, cursor: int | None) -> Message:
    """Reads the comments since the cursor, and returns the poll's last message."""
    start = newest = cursor or int(time.time() - options["since"])
    for page in itertools.count():
        query = {"query": options["words"], "tags": "comment", "numericFilters": f"created_at_i>={start}", "page": page}
        reply = ask({"op": "request", "url": options["baseURL"] + "/search_by_date", "query": query})
        if reply["op"] == "failure":
            return {**reply, "op": "fail"}
        if reply["status"] != 200:
            return {"op": "fail", "type": "http", "message": f"HTTP {reply['status']}: {reply['body'][:200]}"}
        body = json.loads(reply["body"])
        newest = max([newest, *(comment["created_at_i"] for comment in body["hits"])])
        ask({"op": "page", "items": [item(comment) for comment in body["hits"]], "cursor": newest})
        if page + 1 >= body["nbPages"]:
            break
    return {"op": "done"}


while line := sys.stdin.readline():
    order = json.loads(line)
    print(json.dumps(poll(order["options"], order["cursor"])), flush=True)

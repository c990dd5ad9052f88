"""One JSON list from a URL, merged by its key into a table with dlt. PostgreSQL is loaded by COPY."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any


def main(url: str, database: str) -> None:
    # dlt reads its settings when it is imported.
    os.environ.update(RUNTIME__DLTHUB_TELEMETRY="false", DLT_DATA_DIR=str(Path("dlt").resolve()))
    import dlt
    from dlt.sources.rest_api import rest_api_source

    base, path = url.rsplit("/", 1)
    items = {
        "name": "items",
        "endpoint": {"path": path, "data_selector": "items", "paginator": "single_page"},
        "primary_key": "url",
        "write_disposition": "merge",
        "max_table_nesting": 0,
    }
    settings: Any = {"client": {"base_url": base}, "resources": [items]}
    if database.startswith("sqlite"):
        pipeline = dlt.pipeline("bench", destination=dlt.destinations.sqlalchemy(database), dataset_name="main")
        pipeline.run(rest_api_source(settings))
    else:
        pipeline = dlt.pipeline("bench", destination=dlt.destinations.postgres(database), dataset_name="main")
        pipeline.run(rest_api_source(settings), loader_file_format="csv")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])

"""The work that reads web pages."""

from __future__ import annotations

from pathlib import Path

import samples
from measuring import compare
from polling import script
from stage import Stage

PAGE_SIZE = 100_000
PRODUCTS = 60
OPTIONS = (
    'items: li.product, fields: {id: "@data-sku", title: h2, url: "h2 a @href", summary: p.about, image: "img @src",'
    " tags: .label, data: {price: .price}}"
)


def product(writer: samples.Writer, sku: str) -> str:
    labels = "".join(f'<li><span class="label label--small">{writer.text(9)}</span></li>' for _ in range(2))
    return f"""
      <li class="product card" data-sku="{sku}">
        <div class="card__media"><img src="/pictures/{sku}.jpg" alt="{writer.text(30)}" loading="lazy"></div>
        <div class="card__body">
          <h2 class="card__title"><a href="/products/{sku}">{writer.text(50)}</a></h2>
          <p class="about">{writer.text(160)} <b>{writer.text(20)}</b> &amp; {writer.text(60)}</p>
          <ul class="labels">{labels}</ul>
          <span class="price">{writer.chance.randrange(100)}.50&nbsp;&euro;</span>
          <button type="button" class="button button--primary" aria-label="Add to the basket">Add</button>
        </div>
      </li>"""


def shop_pages(folder: Path, count: int) -> list[str]:
    """Writes `0.html` and on, each with a menu, a script and a list of products, and returns the products' ids."""
    writer = samples.Writer()
    links = "".join(
        f'<li class="menu__item"><a class="menu__link" href="{writer.url()}">{writer.text(16)}</a></li>\n'
        for _ in range(150)
    )
    script_text = writer.text(PAGE_SIZE)
    skus = [[f"{page}-{number}" for number in range(PRODUCTS)] for page in range(count)]
    for number, page in enumerate(skus):
        products = "".join(product(writer, sku) for sku in page)
        body = f"<body><nav><ul>{links}</ul></nav><main><ul>{products}</ul></main></body></html>"
        head = f'<script>const state = "{script_text[: PAGE_SIZE - len(body)]}"</script>'
        samples.save(folder / f"{number}.html", f"<!doctype html><html><head><title>Shop</title>{head}</head>{body}")
    return [sku for page in skus for sku in page]


def html(stage: Stage, count: int = 1000) -> None:
    expected = shop_pages(stage.www / "html", count)
    urls = [f"{stage.url}/html/{number}.html" for number in range(count)]
    feed = f'{{plugin: html, forEach: {urls}, with: {{url: "{{{{ $each }}}}", {OPTIONS}}}}}'
    contenders = [
        stage.ours("ours", f"feeds: {{shop: {feed}}}\n"),
        script(stage, "Python with selectolax", "selectolax_script.py", urls),
        stage.curl(urls),
    ]
    compare(f"Web pages: {count:,} pages of 100 KB with {PRODUCTS} items", contenders, expected, stage.runs)

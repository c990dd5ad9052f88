"""The recipes for signing in, against real servers on loopback: Django, nginx, and moto's S3."""

import json
import re
import socket
import sys
import urllib.request
from pathlib import Path

import boto3
from harness import ROOT, Running, Site, column, free_port, until
from manual import blocks


def recipe(site: Site, heading: str, port: int) -> None:
    """Saves a recipe with its hosts turned to a port on loopback."""
    [text] = [
        b.text
        for b in blocks(ROOT / "docs/recipes/signing-in.md")
        if b.heading.startswith(heading) and b.language == "yaml"
    ]
    site.configure(re.sub(r"https://[\w.-]+", f"http://127.0.0.1:{port}", text))


def serve(site: Site, port: int, *command: str | Path) -> Running:
    def is_listening() -> bool:
        assert server.process.poll() is None, server.output.err
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    server = site.spawn(*command)
    until(is_listening, f"{command[0]} to listen")
    return server


def serve_with_nginx(site: Site, port: int, server: str) -> None:
    folders = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    text = f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {folders} server {{ {server} }} }}"""
    (site.folder / "nginx.conf").write_text(text)
    serve(site, port, "/usr/sbin/nginx", "-e", "stderr", "-p", site.folder, "-c", "nginx.conf")


def test_a_django_site_is_followed_through_the_end_of_a_session(site: Site) -> None:
    port = free_port()
    django = serve(site, port, sys.executable, Path(__file__).with_name("django_site.py"), str(port), "tea & biscuits")
    recipe(site, "A site with a login form", port)
    site.environment["SHOP_PASSWORD"] = "tea & biscuits"
    assert column(site.once() + site.once(), "title") == ["Tea for ada"] * 2
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://127.0.0.1:{port}/end-sessions/"
    ) as reply:
        assert json.load(reply) == {"ended": 1}
    assert column(site.once(), "id") == ["3"]
    assert django.output.err.count("POST /accounts/login/") == 2
    site.environment["SHOP_PASSWORD"] = "coffee and cake"
    assert "redirects to the login page even after signing in" in site.call("run", "--once", status=1).err


def test_a_bucket_is_listed_page_by_page_and_only_with_the_right_key(site: Site) -> None:
    port = free_port()
    # moto checks signatures after this many requests, which are those that make the user and the bucket.
    site.environment["INITIAL_NO_AUTH_ACTION_COUNT"] = "4"
    serve(site, port, sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port))

    def client(name: str, key: str = "none", secret: str = "none"):
        return boto3.client(
            name,
            "eu-west-1",
            endpoint_url=f"http://127.0.0.1:{port}",
            aws_access_key_id=key,
            aws_secret_access_key=secret,
        )

    iam = client("iam")
    iam.create_user(UserName="reader")
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
    iam.put_user_policy(UserName="reader", PolicyName="all", PolicyDocument=json.dumps(policy))
    key = iam.create_access_key(UserName="reader")["AccessKey"]
    s3 = client("s3", key["AccessKeyId"], key["SecretAccessKey"])
    s3.create_bucket(Bucket="reports", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
    recipe(site, "New files in an S3 bucket", port)
    path = site.folder / "plugins.yaml"
    path.write_text(path.read_text().replace("max-keys: 1000", "max-keys: 2"))
    site.environment |= {"AWS_ACCESS_KEY_ID": key["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"]}
    assert site.once() == []
    for name in ("a.csv", "b.csv", "c.csv"):
        s3.put_object(Bucket="reports", Key=name, Body=b"id\n1\n")
    assert column(site.once(), "id") == ["a.csv", "b.csv", "c.csv"]
    site.environment["AWS_SECRET_ACCESS_KEY"] = "not-the-right-key"
    assert "SignatureDoesNotMatch" in site.call("run", "--once", status=1).err


def test_links_are_signed_as_nginx_checks_them(site: Site) -> None:
    port = free_port()
    serve_with_nginx(
        site,
        port,
        f"""listen 127.0.0.1:{port};
        secure_link $arg_md5,$arg_expires;
        secure_link_md5 "$secure_link_expires$uri the-shared-secret";
        if ($secure_link != "1") {{ return 403; }}
        return 200 '[{{"id": 1}}]';""",
    )
    recipe(site, "A service with a signature of its own", port)
    site.environment["LINK_SECRET"] = "the-shared-secret"
    assert column(site.once(), "id") == ["1"]
    site.environment["LINK_SECRET"] = "another-secret"
    assert "HTTP 403" in site.call("run", "--once", status=1).err


def test_rss_shows_a_client_certificate(site: Site) -> None:
    port = free_port()
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key.pem -out cert.pem"
    site.execute([*request.split(), "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"])
    serve_with_nginx(
        site,
        port,
        f"""listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_client_certificate cert.pem; ssl_verify_client on;
        location / {{ return 200 '<rss><channel><item><guid>1</guid></item></channel></rss>'; }}""",
    )
    configuration = "feeds: {a: {plugin: rss, with: {url: 'https://127.0.0.1:%d/', tls: {ca: cert.pem%s}}}}"
    site.configure(configuration % (port, ""))
    assert "certificate" in site.call("run", "--once", status=1).err
    site.configure(configuration % (port, ", cert: cert.pem, key: key.pem"))
    assert column(site.once(), "id") == ["1"]

"""Real services on loopback: a Kafka broker that requires authentication, an S3 server and Prometheus."""

import contextlib
import json
import secrets
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from functools import partial
from pathlib import Path

import pytest
from kafka import admin

from funicular.infra.kafka.broker import LocalBroker
from funicular.infra.processes.supervisor import SupervisedProcess
from harness.factory import wait_until
from harness.ports import find_free_ports

_GRAFANA_DASHBOARD_PATH = Path(__file__).parents[2] / "infra" / "deploy" / "grafana" / "funicular.json"
_OPENER_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def require_program(program, package):
    """Return a mark that skips a test unless `program` is on PATH."""
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH; it comes with {package}")


def fetch_url(url):
    """Return the HTTP status and the body. The status is None if the connection fails."""
    try:
        with _OPENER_WITHOUT_PROXY.open(url, timeout=10) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()
    except OSError:
        return None, ""


def _start_server(command, directory):
    with (directory / "server.log").open("w") as output:
        return SupervisedProcess(command, cwd=directory, stdout=output, stderr=output)


class SecureBroker(LocalBroker):
    """A broker with two listeners: `address` has full access, and `secure_address` requires TLS, SCRAM and ACLs."""

    def __init__(self, home):
        super().__init__(home)
        self.secure_address = f"127.0.0.1:{find_free_ports(1)[0]}"
        self.ca_file = self.directory / "certificate.pem"

    def _write_configuration(self):
        super()._write_configuration()
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=kafka"]
        command += ["-keyout", "key.pem", "-out", "certificate.pem", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=self.directory, capture_output=True)
        (self.directory / "store.pem").write_text((self.directory / "key.pem").read_text() + self.ca_file.read_text())
        properties_path = self.directory / "broker.properties"
        properties_path.write_text(
            properties_path.read_text().replace("\nlisteners=", f"\nlisteners=SASL_SSL://{self.secure_address},")
            + "ssl.keystore.type=PEM\nssl.keystore.location=store.pem\nsasl.enabled.mechanisms=SCRAM-SHA-512\n"
            + "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="
            + "org.apache.kafka.common.security.scram.ScramLoginModule required;\n"
            + "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n"
            + "super.users=User:ANONYMOUS\n"
            + "listener.security.protocol.map=SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT\n"
        )

    def create_user(self, user, prefix):
        """Create `user` with exactly the permissions that docs/clusters.md lists, and return its password."""
        password = secrets.token_hex(12)
        permissions = {"TOPIC": ("CREATE", "READ", "WRITE", "DELETE"), "GROUP": ("READ",)}
        acls = [
            admin.ACL(
                f"User:{user}",
                "*",
                admin.ACLOperation[operation],
                admin.ACLPermissionType.ALLOW,
                admin.ResourcePattern(admin.ResourceType[resource_type], prefix, admin.ACLResourcePatternType.PREFIXED),
            )
            for resource_type, operations in permissions.items()
            for operation in operations
        ]
        with contextlib.closing(admin.KafkaAdminClient(bootstrap_servers=self.address)) as client:
            client.alter_user_scram_credentials([admin.UserScramCredentialUpsertion(user, "SCRAM-SHA-512", password)])
            assert not client.create_acls(acls)["failed"]
        return password


@contextlib.contextmanager
def run_s3_server(directory, bucket):
    """Run SeaweedFS with one empty bucket, and yield the environment variables that a client needs."""
    access_key, secret_key = "factory", secrets.token_hex(16)
    credentials = {"accessKey": access_key, "secretKey": secret_key}
    identity = {"name": access_key, "credentials": [credentials], "actions": ["Admin"]}
    (directory / "s3.json").write_text(json.dumps({"identities": [identity]}))
    port_flags = [
        f"{service}.{flag}" for service in ("s3", "filer", "volume", "master") for flag in ("port", "port.grpc")
    ]
    ports = dict(zip(port_flags, find_free_ports(len(port_flags)), strict=True))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.peers=none"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with _start_server(command + [f"-{flag}={port}" for flag, port in ports.items()], directory):
        wait_until(lambda: fetch_url(f"{endpoint}/status")[0] == 200)
        bucket_url = f"http://127.0.0.1:{ports['filer.port']}/buckets/{bucket}/"
        _OPENER_WITHOUT_PROXY.open(urllib.request.Request(bucket_url, method="POST"), timeout=10).close()
        yield {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": access_key,
            "AWS_SECRET_ACCESS_KEY": secret_key,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@contextlib.contextmanager
def run_prometheus(directory, target):
    """Run Prometheus, scraping `target` as the job `funicular`. Yield a function that evaluates a PromQL expression."""
    directory.mkdir()
    scrape_config = {"job_name": "funicular", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (directory / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape_config]}))
    address = f"127.0.0.1:{find_free_ports(1)[0]}"

    def run_query(expression):
        status, body = fetch_url(f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}")
        assert status == 200, body
        return json.loads(body)["data"]["result"]

    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with _start_server(["prometheus", *options], directory):
        wait_until(lambda: fetch_url(f"http://{address}/-/ready")[0] == 200)
        yield run_query


def check_grafana_queries(run_query, is_feed):
    """Wait until each query of the dashboard's feed panels, or of its other panels, has a result."""
    panels = json.loads(_GRAFANA_DASHBOARD_PATH.read_text())["panels"]
    for target in (target for panel in panels for target in panel["targets"]):
        if ("funicular_feed_" in target["expr"]) == is_feed:
            expression = target["expr"].replace("$job", "funicular").replace("$__rate_interval", "1m")
            wait_until(partial(run_query, expression.replace("[5m:]", "[5m:1s]")), timeout=20)

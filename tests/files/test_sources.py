"""Every source gives the bytes that a file would, and fails as one."""

import errno
import io
import random
import shutil
import ssl
import subprocess
import tarfile

import pytest

from colorstrip.files import ranges, retries
from colorstrip.files.sources import open_bytes, open_source, status_of
from colorstrip.files.trust import tls_context
from tests.programs import require_program

DATA = random.Random(0).randbytes(300_000)
OPENSSL_SETTINGS = """
[req]
prompt = no
distinguished_name = name
x509_extensions = extensions
[name]
CN = test
[extensions]
subjectAltName = IP:127.0.0.1
basicConstraints = critical, CA:true
keyUsage = keyCertSign, digitalSignature
subjectKeyIdentifier = hash
"""


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch, served):
    sizes = {"FIRST": 1000, "MAX": 20_000, "WHOLE": 5000, "KEPT": 60_000}
    for name, size in sizes.items():
        monkeypatch.setattr(ranges, f"{name}_BYTES", size)
    (served / "a.bin").write_bytes(DATA)
    with tarfile.open(served / "a.tar", "w") as archive:
        for name, data in (("first", b"1"), ("./in/a.bin", DATA), ("last", b"2" * 999)):
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))


@pytest.mark.parametrize("name", ["a.bin", "a.tar/in/a.bin"])
@pytest.mark.parametrize("where", ["disk", "server", "server without ranges"])
def test_any_reads_give_the_same_bytes(served, server, where, name):
    if where == "server without ranges":
        server.fault = lambda _: "no ranges"
    rng, plain = random.Random(1), io.BytesIO(DATA)
    with open_bytes(str(served / name) if where == "disk" else f"{server.url}/{name}") as file:
        for _ in range(60):
            if rng.random() < 0.6:
                at = rng.randrange(len(DATA) + 1000)
                assert file.seek(at) == plain.seek(at)
            if rng.random() < 0.1:
                file.raw.expect((rng.randrange(-9, len(DATA)), rng.randrange(9999)) for _ in "abc")
            count = rng.choice([0, 1, 700, 30_000])
            assert file.read(count) == plain.read(count)
    assert where != "server without ranges" or len(server.opened()) < 5


def test_reading_on_takes_few_requests_and_expected_ranges_no_spare_byte(server):
    wanted = [(at, 300) for at in range(0, len(DATA), 10_000)]
    with open_source(f"{server.url}/a.bin") as source:
        source.expect(wanted)
        for at, size in wanted:
            source.seek(at)
            assert source.read(32_768) == DATA[at : at + size]
    assert sorted((each.start, each.size) for each in server.log if each.size) == wanted
    server.opened()
    with open_bytes(f"{server.url}/a.tar") as file:
        while file.read(100):
            pass
    assert len(server.opened()) < 20


def test_a_changed_object_is_not_read_from_memory(served, server):
    for data in (b"one", b"two"):
        (served / "b.bin").write_bytes(data)
        with open_bytes(f"{server.url}/b.bin") as file:
            assert file.read() == data
        server.fault = lambda _: "no versions"


@pytest.mark.parametrize("fault", [429, 500, 503, "cut"])
def test_a_passing_error_is_retried(server, fault):
    server.fault = lambda _: fault if len(server.log) % 4 < 3 else None
    with open_bytes(f"{server.url}/a.bin") as file:
        assert file.read(5000) == DATA[:5000]


@pytest.mark.parametrize(
    ("status", "number", "tries"),
    [(403, errno.EACCES, 1), (404, errno.ENOENT, 1), (503, errno.EIO, 5)],
)
def test_a_failure_is_named_for_what_it_is(server, status, number, tries):
    server.fault = lambda _: status
    with pytest.raises(OSError) as raised:
        status_of(f"{server.url}/a.bin")
    assert raised.value.errno == number
    assert len(server.log) == 2 * tries  # fsspec follows a failed HEAD with a GET


def test_a_server_that_is_gone_is_not_waited_for_again(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(retries.time, "sleep", pauses.append)
    monkeypatch.setattr(retries, "_failing", set())
    server.shutdown()
    server.server_close()
    for _ in range(3):
        with pytest.raises(OSError, match="does not answer"):
            status_of(f"{server.url}/a.bin")
    assert len(pauses) == len(retries.PAUSES)


def test_https_needs_no_certificates_of_the_system(server, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    (tmp_path / "openssl.cnf").write_text(OPENSSL_SETTINGS)
    make = "req -x509 -nodes -newkey rsa:2048 -config openssl.cnf -keyout key.pem -out"
    openssl = [require_program("openssl"), *make.split(), certificate]
    subprocess.run(openssl, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.get_request = lambda: _wrapped(context, *server.socket.accept())
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "none"))
    assert len(tls_context().get_ca_certs()) > 50
    url = server.url.replace("http", "https")
    with pytest.raises(OSError, match="certificate is not trusted"):
        status_of(f"{url}/a.bin")
    monkeypatch.setattr("colorstrip.files.remote._servers", {})
    monkeypatch.setattr("certifi.where", lambda: shutil.copy(certificate, tmp_path / "mozilla.pem"))
    assert status_of(f"{url}/a.bin").st_size == len(DATA)


def _wrapped(context, connection, address):
    return context.wrap_socket(connection, server_side=True), address

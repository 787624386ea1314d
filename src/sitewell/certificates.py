"""The user's private authorities and client certificate, as PEM text and as TLS settings."""

import re
import ssl
import tempfile
from functools import lru_cache
from pathlib import Path

_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]{1,40})-----(.{1,20000}?)-----END \1-----", re.S)


def authorities_in(text: str) -> str:
    """Only the certificates, since the file may hold a key too, and this text is no secret."""
    pem = _blocks(text, "CERTIFICATE")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError):
        raise ValueError("holds no valid certificate; PEM text has the line -----BEGIN CERTIFICATE-----") from None
    return pem


def identity_in(text: str) -> str:
    certificates, key = _blocks(text, "CERTIFICATE"), _blocks(text, "PRIVATE KEY")
    if not (certificates and key):
        raise ValueError(
            "must hold a certificate and its private key, as PEM text;"
            " for a .p12 or .pfx file, run: openssl pkcs12 -in FILE -noenc -out client.pem"
        )
    if re.search("ENCRYPTED PRIVATE KEY|Proc-Type: *4,ENCRYPTED", text):
        raise ValueError("its key has a passphrase; to take that off, run: openssl pkey -in FILE -out client.key")
    try:
        _load_identity(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), certificates + key)
    except ssl.SSLError:
        raise ValueError("its certificate or key is damaged, or they do not belong together") from None
    return certificates + key


def tls_context(authorities: str | None, identity: str | None) -> ssl.SSLContext:
    """The system's authorities count as well."""
    if not (authorities or identity):
        return _shared_context(ssl.get_default_verify_paths())
    context = _new_context()
    if authorities:
        context.load_verify_locations(cadata=authorities)
    if identity:
        _load_identity(context, identity)
        context.post_handshake_auth = True
    return context


@lru_cache(maxsize=1)
def _shared_context(_store: object) -> ssl.SSLContext:
    """Reading the system's store takes tens of milliseconds."""
    return _new_context()


def _new_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 refuses an authority without keyUsage, which browsers and curl accept.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["http/1.1"])
    return context


def _load_identity(context: ssl.SSLContext, pem: str) -> None:
    with tempfile.TemporaryDirectory() as folder:  # Python loads a key only from a file. Only its owner can read this.
        path = Path(folder, "client.pem")
        path.write_text(pem, "ascii")
        context.load_cert_chain(path, password=lambda: b"")


def _blocks(text: str, kind: str) -> str:
    """Written afresh, as pasting changes line ends and indents."""
    blocks = []
    for label, body in _BLOCK.findall(text):
        if label.endswith(kind):
            lines = re.findall(".{1,64}", re.sub(r"[^A-Za-z0-9+/=]", "", body))
            blocks.append("\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"]))
    return "".join(blocks)

"""Whose certificates are believed."""

import ssl

import certifi


def tls_context(ca_file: str = "") -> ssl.SSLContext:
    """The named file's, or else the system's and Mozilla's: python.org's macOS Python has none."""
    context = ssl.create_default_context(cafile=ca_file or None)
    if not ca_file:
        context.load_verify_locations(certifi.where())
    return context

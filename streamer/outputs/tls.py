"""The TLS context with which brokers and webhooks are verified."""

import os
import ssl

import certifi


def client_context() -> ssl.SSLContext:
    """Verifies the chain and the host name against SSL_CERT_FILE, or else the system's and the public authorities."""
    context = ssl.create_default_context()
    # From Python 3.13 on, this is set, and refuses an authority that plain `openssl req -x509` made.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not os.environ.get("SSL_CERT_FILE"):  # a standalone Python looks for the system's where they may not be
        context.load_verify_locations(certifi.where())
    return context

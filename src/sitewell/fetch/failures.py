"""Network exceptions as one line that names the cause."""

import os
import socket
import ssl

import aiohttp

from sitewell.errors import ErrorCode, PageError
from sitewell.fetch.guard.addresses import REFUSAL, RefusedError
from sitewell.fetch.reply import TransientError, cut_short

NETWORK_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)
# How these messages begin. They share one code, and a dialect may have one for each.
TIMED_OUT, UNKNOWN_HOST, TLS_FAILED = "timed out", "unknown host", "TLS"


def explained(error: Exception, host: str, timeout: float) -> PageError:
    failure = _worded(error, host, timeout)
    is_cut = isinstance(error, aiohttp.ClientPayloadError | aiohttp.http.HttpProcessingError)
    failure.code = ErrorCode.CUT_SHORT if is_cut else ErrorCode.NETWORK
    return failure


def _worded(error: Exception, host: str, timeout: float) -> PageError:
    match error:
        case TimeoutError():
            return TransientError(f"{TIMED_OUT}: no complete reply within {timeout:g} s")
        case aiohttp.ClientConnectorError(os_error=RefusedError()):
            return PageError(f"{host} {REFUSAL}")
        case aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLCertVerificationError() as cause):
            return PageError(f"{TLS_FAILED} certificate of {host} is not trusted: {cause.verify_message}")
        case aiohttp.ClientOSError() if "CERTIFICATE" in str(error) or "UNKNOWN_CA" in str(error):
            return PageError(f"{TLS_FAILED} error with {host}: it wants a client certificate that it trusts")
        case aiohttp.ClientSSLError():
            reason = str(getattr(error.os_error, "reason", None) or error.os_error).lower().replace("_", " ")
            return PageError(f"{TLS_FAILED} error with {host}: {reason}")
        case aiohttp.ClientConnectorDNSError():
            is_transient = error.os_error.errno == socket.EAI_AGAIN
            return (TransientError if is_transient else PageError)(
                f"{UNKNOWN_HOST} {error.host}: the name did not resolve"
            )
        case aiohttp.ClientHttpProxyError():
            return PageError(f"the proxy refused the request with HTTP {error.status}")
        case aiohttp.ClientProxyConnectionError():
            return PageError(f"cannot connect to the proxy {error.host}:{error.port}: {_strerror(error)}")
        case aiohttp.ClientConnectorError():
            return TransientError(f"cannot connect to {host}: {_strerror(error)}")
        case aiohttp.ClientPayloadError() | aiohttp.http.HttpProcessingError():
            return cut_short()
        case aiohttp.ClientConnectionError() | OSError():
            return TransientError(f"{host} closed the connection before it had answered")
        case aiohttp.ClientResponseError():
            return PageError(f"the reply is not valid HTTP: {' '.join(error.message.split())[:120]}")
    return PageError(f"the request could not be sent: {type(error).__name__}")


def _strerror(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "the connection failed"

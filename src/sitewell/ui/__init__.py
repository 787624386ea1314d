"""The web app: pages whose scripts use the public API."""

from sitewell.ui.app import add_web_app

__all__ = ["add_web_app"]

"""Bytes from the network, one request at a time."""

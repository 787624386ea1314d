"""Retrievers and loaders for LangChain and LlamaIndex, which are optional extras."""
